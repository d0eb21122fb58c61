// The portal's page: signing in, and choosing a package.

import { Refusal, call } from "./client.js";
import { follow, upload } from "./job.js";
import { watchJobs } from "./list.js";
import { element, period, say, show, size } from "./view.js";

/** @import { Service } from "./client.js" */

addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
// A file that is dropped beside its target would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!element("max-size").textContent) say("problem", "Sign in first, and then drop the package again.");
});

element("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const token = /** @type {HTMLInputElement} */ (element("token")).value.trim();
  call("POST", "session", { token }).then(
    () => location.reload(),
    () => say("problem", "That is not the token, or the portal does not answer."),
  );
};

start().catch(complain);

async function start() {
  /** @type {Service} */
  const service = await call("GET", "service");
  element("browser-stage").hidden = element("with-browser").hidden = !service.runs_browser;
  element("without-browser").hidden = service.runs_browser;
  say("max-size", size(service.max_bytes));
  say("keep", period(service.keep_seconds));
  element("as-operator").hidden = !service.has_operator || service.is_operator;
  element("as-operator").onclick = (event) => (event.preventDefault(), askForToken());
  acceptFiles((file) => submit(file, service).catch(complain));

  const id = location.pathname.match(/^\/jobs\/(.+)/)?.[1];
  if (id) return follow(id);
  show("start");
  await watchJobs(service);
}

/** @param {(file: File) => void} take */
function acceptFiles(take) {
  const input = /** @type {HTMLInputElement} */ (element("file"));
  input.onchange = () => {
    if (input.files?.length) take(input.files[0]);
    // So that the same file can be chosen again after a refusal.
    input.value = "";
  };
  const highlight = (/** @type {boolean} */ isOver) => element("drop").classList.toggle("over", isOver);
  addEventListener("dragover", () => highlight(true));
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", ({ dataTransfer }) => {
    highlight(false);
    if (!dataTransfer?.files.length) return;
    if (dataTransfer.files.length > 1 || dataTransfer.items[0].webkitGetAsEntry()?.isDirectory) {
      return say("problem", "Drop one package at a time. Pack a folder as a ZIP file first.");
    }
    take(dataTransfer.files[0]);
  });
}

/**
 * @param {File} file
 * @param {Service} service
 */
async function submit(file, { max_bytes }) {
  if (file.size > max_bytes) return say("problem", `The package is larger than ${size(max_bytes)}.`);
  say("problem", "");
  await follow(await upload(file));
}

/** @param {Error} error */
function complain(error) {
  if (error instanceof Refusal && error.status === 401) return askForToken();
  // With no limits known, the portal never answered, and there is nothing to offer.
  show(element("max-size").textContent ? "start" : null);
  say("problem", error.message);
}

function askForToken() {
  show("sign-in");
  element("token").focus();
}
