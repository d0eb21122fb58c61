// One job, from its upload to its report.

import { Refusal, call, describe, listed } from "./client.js";
import { element, make, say, show, size, verdict } from "./view.js";

/** @import { Comparison, Finding, Job, Result } from "./client.js" */

const POLL_MS = 700;
const [UPLOAD, QUEUE, ANALYSIS, BROWSER] = [0, 1, 2, 3];

/** The id of the job that the page shows. A file that is dropped on it takes its place. */
let followed = "";

/** @param {File} file */
export async function upload(file) {
  followed = "";
  for (const id of ["actions", "failure", "comparison"]) element(id).hidden = true;
  element("working").hidden = false;
  element("report").replaceChildren();
  present(file);
  showStage(UPLOAD, "Uploading…", 0);
  /** @type {Job} */
  const { id } = await call("POST", `jobs?${new URLSearchParams({ name: file.name })}`, {
    body: file,
    onProgress: (share) => showStage(UPLOAD, "Uploading…", share),
  });
  history.pushState(null, "", `/jobs/${id}`);
  return id;
}

/** @param {string} id */
export async function follow(id) {
  followed = id;
  for (;;) {
    /** @type {Job | null} */
    const job = await call("GET", `jobs/${id}`).catch(tolerateRestart);
    if (followed !== id) return;
    if (job) {
      present(job);
      if (job.result) return showResult(job, job.result);
      showWait(job);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** @param {unknown} error */
function tolerateRestart(error) {
  // A proxy answers for a portal that is down.
  if (!(error instanceof Refusal) || (error.status > 0 && error.status < 500)) throw error;
  say("status", "The portal does not answer. Your upload is safe, and this page keeps trying…");
  return null;
}

/** @param {{ name: string, size: number }} file */
function present(file) {
  const isNew = element("job").hidden;
  show("job");
  say("name", file.name);
  say("about", size(file.size));
  document.title = `${file.name} · incognify`;
  if (isNew) element("name").focus();
}

/** @param {Job} job */
function showWait({ ahead, step }) {
  if (step) showStage(step === "Analysing" ? ANALYSIS : BROWSER, `${step}…`);
  else showStage(QUEUE, ahead ? `Waiting, with ${ahead} ahead…` : "Next in line…");
}

/**
 * @param {number} current
 * @param {string} status
 * @param {number} [share] How far the stage has come, if that is known.
 */
function showStage(current, status, share) {
  for (const [index, stage] of [...element("stages").children].entries()) {
    stage.classList.toggle("past", index < current);
    stage.ariaCurrent = index === current ? "step" : null;
  }
  if (share === undefined) element("progress").removeAttribute("value");
  else element("progress").setAttribute("value", String(share));
  say("status", status);
}

/**
 * @param {Job} job
 * @param {Result} result
 */
function showResult(job, { files, error, browser_error }) {
  const day = new Date((job.expires ?? 0) * 1000).toLocaleDateString("en", { dateStyle: "medium" });
  document.title = `${job.name}: ${verdict(listed(job))[0]} · incognify`;
  element("working").hidden = true;
  element("actions").hidden = false;
  say("about", `${size(job.size)} · kept until ${day}`);
  say("status", "");
  if (error) say("failure", `It could not be analysed: ${describe(error)}`);
  if (browser_error) say("failure", `It was not run in a browser: ${describe(browser_error)}`);
  for (const [kind, address] of Object.entries(files)) {
    Object.assign(element(`get-${kind}`), { hidden: !address, href: address ?? "" });
  }
  element("delete").onclick = () => remove(job).catch((error) => say("problem", error.message));
  if (job.comparison) showComparison(job.comparison);
  if (files.html) showReport(files.html);
}

/** @param {Comparison} comparison */
function showComparison({ job, version, added, removed }) {
  const item = (/** @type {string} */ change, /** @type {string} */ tone) => (/** @type {Finding} */ it) => {
    const key = it.key ? ` under ${it.key}` : "";
    const text = ` ${it.trigger}: ${it.data?.join(", ").replaceAll("-", " ")}${key} in ${it.store}, from ${it.source} `;
    const place = make("span", { className: "place" }, `${it.file}:${it.line}`);
    return make("li", {}, make("span", { className: `badge ${tone}` }, change), text, place);
  };
  const link = make("a", { href: `/jobs/${job}` }, "the last upload", make("bdi", {}, version ? ` (${version})` : ""));
  element("comparison").replaceChildren(
    make("h2", {}, "Since ", link, `: ${added.length} added, ${removed.length} removed`),
    make("ul", {}, ...added.map(item("added", "bad")), ...removed.map(item("removed", ""))),
  );
  element("comparison").hidden = false;
}

/** @param {Job} job */
async function remove({ id }) {
  if (!confirm("Delete this job, with its report and its repaired package?")) return;
  await call("DELETE", `jobs/${id}`);
  location.assign("/");
}

/**
 * The frame grows with the report, so that the page has one scroll bar. It is made here, since
 * going back would load an old address into one that the markup has.
 * @param {string} address
 */
function showReport(address) {
  const frame = document.createElement("iframe");
  frame.title = "The report";
  frame.sandbox.add("allow-same-origin");
  frame.onload = () => {
    const body = frame.contentDocument?.body;
    if (!body) return;
    new ResizeObserver(() => (frame.height = String(body.offsetHeight + 1))).observe(body);
  };
  frame.src = address;
  element("report").replaceChildren(frame);
}
