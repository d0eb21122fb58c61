// What the page's parts share. All text from a package is set as text, never as markup.

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Shows a message in an element, which is hidden while it has none.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  // A screen reader would read the same words out again.
  if (element(id).textContent !== text) element(id).textContent = text;
  element(id).hidden = !text;
}

/**
 * @param {string} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {"sign-in" | "start" | "job" | null} shown */
export function show(shown) {
  for (const id of ["sign-in", "start", "job"]) element(id).hidden = id !== shown;
}

/** @param {number} bytes */
export function size(bytes) {
  const megabytes = bytes / 2 ** 20;
  return megabytes < 1 ? `${Math.ceil(bytes / 1024)} kB` : `${Number(megabytes.toFixed(1))} MB`;
}

/** @param {number} seconds */
export function period(seconds) {
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds % length === 0) ?? ["second", 1];
  return (seconds / length).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

/**
 * Of the package that was uploaded, which is never green if it leaks.
 * @param {import("./client.js").Listed} job
 * @returns {[text: string, tone: string]}
 */
export function verdict({ state, result }) {
  if (!result) return [state, ""];
  if (result.verdict === "clean") return ["no breach found", "good"];
  if (result.findings === 0) return result.verdict === "repaired" ? ["no breach found; changed", "warn"] : ["not analysed", "warn"];
  const leaks = result.confirmed > 0 ? "leaks" : "may leak";
  if (result.verdict !== "repaired") return [`${leaks}; not repaired in full`, "bad"];
  return [`${leaks}; repair ${result.outcome === "verified" ? "verified" : "not verified in full"}`, "bad"];
}
