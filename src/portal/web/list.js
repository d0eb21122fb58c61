// The list of jobs, which keeps itself up to date.

import { call, listed } from "./client.js";
import { element, make, verdict } from "./view.js";

/** @import { Listed, Service } from "./client.js" */

const POLL_MS = 2000;
const PAGE = 200;

/** @param {Service} service */
export async function watchJobs({ is_operator }) {
  const filters = /** @type {HTMLFormElement} */ (element("filters"));
  const remembered = is_operator ? [] : await rememberedJobs();
  let [pages, shown, latest] = [1, "", 0];

  async function refresh() {
    const request = ++latest;
    const fields = [...new FormData(filters)].filter(([, value]) => value);
    const { jobs, hasMore } = await fetchJobs(Object.fromEntries(fields), pages);
    const all = hasMore ? jobs : [...jobs, ...remembered];
    // Drawing the same rows again would take the focus from a link.
    if (request !== latest || JSON.stringify(all) === shown) return;
    shown = JSON.stringify(all);
    element("recent-list").replaceChildren(...all.map(row));
    element("recent").hidden = all.length === 0 && !is_operator;
    element("older").hidden = !hasMore;
  }
  // The next poll tries again.
  const tryRefresh = () => refresh().catch(() => {});

  element("recent-title").textContent = is_operator ? "All uploads" : "Your uploads";
  filters.hidden = !is_operator;
  filters.oninput = tryRefresh;
  filters.onsubmit = (event) => event.preventDefault();
  element("older").onclick = () => (pages++, tryRefresh());
  await refresh();
  setInterval(() => document.hidden || element("start").hidden || tryRefresh(), POLL_MS);
}

/**
 * @param {Record<string, unknown>} filters
 * @param {number} pages
 */
async function fetchJobs(filters, pages) {
  /** @type {Listed[]} */
  const jobs = [];
  const query = new URLSearchParams({ ...filters, limit: String(PAGE) });
  for (let page = 0; page < pages; page++) {
    /** @type {{ jobs: Listed[], next: number | null }} */
    const answer = await call("GET", `jobs?${query}`);
    jobs.push(...answer.jobs);
    if (answer.next === null) return { jobs, hasMore: false };
    query.set("before", String(answer.next));
  }
  return { jobs, hasMore: true };
}

/** Jobs in a database of version 1 have no client. The browser that uploaded them has their ids. */
async function rememberedJobs() {
  try {
    const ids = localStorage.getItem("recent")?.match(/\w+/g) ?? [];
    const jobs = await Promise.allSettled(ids.map((id) => call("GET", `jobs/${id}`)));
    return jobs.flatMap((job) => (job.status === "fulfilled" ? [listed(job.value)] : []));
  } catch {
    // The user has turned storage off.
    return [];
  }
}

/** @param {Listed} job */
function row(job) {
  const { id, name, created, result } = job;
  const [text, tone] = verdict(job);
  const time = new Date(created * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const count = result?.findings ? `${result.findings} finding${result.findings === 1 ? "" : "s"}` : "";
  const link = make("a", { href: `/jobs/${id}` }, make("bdi", {}, result?.name ?? name));
  const about = [result?.name && name, time, count, result?.trigger && `worst: ${result.trigger}`];
  return make(
    "li",
    {},
    make("span", {}, link, " ", make("bdi", { className: "quiet" }, result?.version ?? "")),
    make("span", { className: `badge ${tone}` }, text),
    make("small", { className: "quiet" }, about.filter(Boolean).join(" · ")),
  );
}
