# Every target installs what it needs and this machine lacks. Installing assumes Debian.

export PATH := $(PATH):$(HOME)/.cargo/bin

# Through env, since make looks a plain command up in the PATH that it started with.
CARGO := env cargo

AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

# $(call unless,TEST,PACKAGES) installs PACKAGES unless the shell command TEST succeeds.
unless = @$(1) >/dev/null 2>&1 || { $(AS_ROOT) apt-get update && \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $(2); }

# $(call need,COMMAND,PACKAGES) installs PACKAGES unless COMMAND is on the path.
need = $(call unless,command -v $(1),$(2))

.PHONY: demo test test-slow lint accuracy rust rustup z3 firefox firefox-68 chromium strace shell-tools

demo: rust firefox strace
	mkdir -p target/demo
	$(CARGO) run -- fix corpus/visit-log/extension -o target/demo/visit-log.xpi

TEST_TOOLS := rust firefox chromium strace shell-tools node_modules target/python target/debian firefox-68

test: $(TEST_TOOLS)
	$(CARGO) test

test-slow: $(TEST_TOOLS)
	$(CARGO) test --test incognify -- --ignored

lint: rust node_modules target/python
	$(CARGO) fmt --check
	$(CARGO) fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --all-targets -- -D warnings
	$(CARGO) clippy --no-default-features -- -D warnings
	npx eslint --max-warnings 0
	@# By path, since the older TypeScript that the tests build with has a `tsc` too.
	node node_modules/typescript/bin/tsc
	target/python/bin/ruff format --check src
	target/python/bin/ruff check src
	target/python/bin/mypy

# EXTENSIONS has a folder for each extension in docs/labels. With UPDATE=1, the snapshot is rewritten.
accuracy: rust
	@test -d "$(EXTENSIONS)" || { echo "usage: make accuracy EXTENSIONS=FOLDER" >&2; exit 2; }
	$(CARGO) build --release --example accuracy
	for labels in docs/labels/*.json; do echo "# $$labels"; \
		target/release/examples/accuracy $$labels "$(EXTENSIONS)" || exit; done > target/findings.txt
	$(if $(UPDATE),cp target/findings.txt docs/labels/findings.txt,diff -u docs/labels/findings.txt target/findings.txt)

rust: z3
	$(call need,cc,gcc libc6-dev)
	@command -v cargo >/dev/null || $(MAKE) --no-print-directory rustup

rustup:
	$(call need,curl,curl ca-certificates)
	curl --proto '=https' --tlsv1.2 --silent --show-error --fail https://sh.rustup.rs | sh -s -- -y --no-modify-path

# The solver's bindings are generated from Z3's headers, with libclang.
z3:
	$(call need,pkg-config,pkg-config)
	$(call unless,pkg-config --exists z3,libz3-dev)
	$(call unless,ls /usr/lib/llvm-*/lib/libclang.so,libclang-dev)

firefox:
	$(call need,firefox-esr,firefox-esr)

# For legacy add-ons. Without micromamba, their browser tests say that they were skipped.
firefox-68:
	$(call unless,dpkg --status libdbus-glib-1-2 libxt6,libdbus-glib-1-2 libxt6)
	@if test ! -x target/$@/bin/firefox && command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(CURDIR)/target/$@ --channel conda-forge firefox=68.12.0esr; fi

chromium:
	$(call need,chromium,chromium)

strace:
	$(call need,strace,strace)

# For the examples in the manual.
shell-tools:
	$(call need,curl,curl)
	$(call need,jq,jq)
	$(call need,openssl,openssl)

node_modules: package-lock.json
	$(call need,npm,nodejs npm)
	npm ci --no-audit --no-fund
	touch $@

target/python: requirements-dev.txt
	$(call unless,python3 -c 'import ensurepip',python3 python3-venv)
	python3 -m venv $@ && $@/bin/pip install --quiet --requirement $< || { rm -rf $@; exit 1; }
	touch $@

# Unpacked rather than installed, since browsers load installed extensions by themselves.
target/debian:
	$(AS_ROOT) apt-get update
	rm -rf $@.part && mkdir -p $@.part
	cd $@.part && apt-get download webext-form-history-control webext-lightbeam webext-privacy-badger
	for package in $@.part/*.deb; do dpkg-deb --extract $$package $@.part || exit; done
	mv $@.part $@
