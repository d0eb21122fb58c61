//! The corpus as it would ship: built by the real tools, with webextension-polyfill, and minified.
//! Its findings must survive the build with their ids, and no others may appear.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::corpus::{expectation, names};
use crate::support::{Files, corpus, files, incognify, laws, run};

#[test]
fn webpack() {
    let built = build("webpack");
    assert_findings_survive(&built);
    assert_maps_follow(&built.join("visit-log"));
}

#[test]
fn esbuild() {
    let built = build("esbuild");
    assert_findings_survive(&built);
    assert_maps_follow(&built.join("visit-log"));
}

#[test]
fn rollup() {
    assert_findings_survive(&build("rollup"));
}

#[test]
fn vite() {
    assert_findings_survive(&build("vite"));
}

#[test]
fn parcel() {
    assert_findings_survive(&build("parcel"));
}

#[test]
fn babel() {
    assert_findings_survive(&build("babel"));
}

#[test]
fn typescript() {
    assert_findings_survive(&build("typescript"));
}

/// They go through the same glue of a bundler as the polyfill does.
const HARMLESS_MODULES: usize = 120;
/// The extension that is built with those.
const CROWDED: &str = "guarded-write";

/// Returns the folder of built extensions.
fn build(tool: &str) -> PathBuf {
    let folder = empty_folder(&format!("bundled-by-{tool}"));
    let mut all = String::new();
    for index in 0..HARMLESS_MODULES {
        write(
            folder.join(format!("src/harmless/{index}.cjs")),
            format!("module.exports = {{ run: () => {index} }};"),
        );
        all += &format!("import m{index} from './{index}.cjs'; console.log(m{index}.run());\n");
    }
    write(folder.join("src/harmless/all.js"), all);
    bundle(tool, &folder, names().flat_map(|name| prepare(&name, &folder, tool)))
}

/// It is in the project, where the tools find packages.
pub(crate) fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    folder
}

pub(crate) fn write(path: PathBuf, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub(crate) fn bundle(
    tool: &str,
    folder: &Path,
    entries: impl IntoIterator<Item = String>,
) -> PathBuf {
    run(Command::new("node")
        .arg("tests/incognify/support/bundle.mjs")
        .arg(tool)
        .arg(folder)
        .args(entries))
    .expect(0);
    folder.join(tool)
}

/// Writes an entry point for each list of scripts in the manifest, and a manifest that loads the
/// builds. Passes over extensions that load scripts in other ways.
fn prepare(name: &str, folder: &Path, tool: &str) -> Vec<String> {
    let files = files(&corpus(name));
    let text = |path: &str| String::from_utf8_lossy(&files[path]).into_owned();
    let loads_more =
        files.keys().any(|path| path.ends_with(".html") || text(path).contains("importScripts"));
    let mut manifest: Value =
        jsonc_parser::parse_to_serde_value(&text("manifest.json"), &Default::default()).unwrap();
    if loads_more || expectation(name)["static"] == false {
        return Vec::new();
    }
    let source = folder.join("src").join(name);
    files.iter().for_each(|(path, bytes)| write(source.join(path), bytes));

    let is_module = manifest["background"]["type"] == "module";
    let mut entries = Vec::new();
    for (index, pointer) in
        ["/background/scripts", "/background/service_worker", "/content_scripts/0/js"]
            .iter()
            .enumerate()
    {
        let Some(scripts) = manifest.pointer_mut(pointer) else { continue };
        let list = scripts.as_array().cloned().unwrap_or_else(|| vec![scripts.clone()]);
        let code = list.iter().map(|path| path.as_str().unwrap()).map(|path| match is_module {
            true => format!("import \"./{path}\";\n"),
            false => text(path),
        });
        // On the first line, so that the lines of a single script stay as they are.
        let crowd = if name == CROWDED { "import '../harmless/all.js';" } else { "" };
        let code = format!(
            "{crowd} import browser from 'webextension-polyfill'; {}",
            String::from_iter(code)
        );
        let entry = format!("entry-{index}.js");
        write(source.join(&entry), code.as_bytes());
        *scripts = if scripts.is_array() { json!([entry]) } else { json!(entry) };
        entries.push(format!("{name}/{entry}"));
    }
    write(folder.join(tool).join(name).join("manifest.json"), manifest.to_string().as_bytes());
    entries
}

fn assert_findings_survive(built: &Path) {
    let flows = |package: &Path| {
        let findings = incognify(&[&"check", &package, &"--format=json"]).findings();
        let flow = |it: &Value| {
            ["store", "source", "key", "id"].map(|field| it[field].to_string()).join(" ")
        };
        BTreeSet::from_iter(findings.iter().map(flow))
    };
    let mut differences = Vec::new();
    for entry in fs::read_dir(built).unwrap().map(Result::unwrap) {
        let (before, after) =
            (flows(&corpus(entry.file_name().to_str().unwrap())), flows(&entry.path()));
        if before != after {
            differences.push(format!("{}: {before:?} became {after:?}", entry.path().display()));
        }
    }
    assert!(fs::read_dir(built).unwrap().count() >= 25);
    assert!(differences.is_empty(), "{differences:#?}");
}

/// The finding names the author's line. After a repair, the sink maps to that line still.
fn assert_maps_follow(built: &Path) {
    let line = &expectation("visit-log")["leaks"][0]["line"];
    let finding = incognify(&[&"check", &built, &"--format=json"]).expect(1).findings().remove(0);
    assert_eq!(&finding["original"]["line"], line);
    assert!(finding["original"]["file"].as_str().unwrap().ends_with("entry-0.js"));

    let diff = incognify(&[&"fix", &built, &"--no-browser", &"--strategy=guard", &"--diff"]).stdout;
    assert!(diff.contains("incognito") && !diff.contains("\"mappings\""));

    let repaired = files(&laws::repair(built, &["--no-browser", "--strategy=guard"]).archive);
    let ((old_column, old), (new_column, new)) =
        (sink_mapping(&files(built)), sink_mapping(&repaired));
    assert!(new_column > old_column);
    assert_eq!(new, old);
}

/// The sink's column; and how far before it its mapping starts, with the place that it maps to.
fn sink_mapping(package: &Files) -> (u32, (u32, (u32, u32))) {
    let code = String::from_utf8_lossy(&package["entry-0.js"]);
    let before = &code[..code.rfind("storage.local.set").unwrap()];
    let column = before.rsplit('\n').next().unwrap().len() as u32;
    let map = sourcemap::SourceMap::from_slice(&package["entry-0.js.map"]).unwrap();
    let token = map.lookup_token(before.matches('\n').count() as u32, column).unwrap();
    (column, (column - token.get_dst_col(), token.get_src()))
}
