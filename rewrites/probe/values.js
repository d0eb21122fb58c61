/* exported backwards, chromiumId, describeValue, ownProperties, toJson, withoutRandomUuids */

/**
 * Whatever may hold a marker is kept and reported backwards, so that a search of memory never
 * finds the probe's own copy.
 * @param {unknown} text
 */
function backwards(text) {
  return [...String(text).toWellFormed()].reverse().join("");
}

const { stringify: toJson } = JSON;

/** Chromium derives it from a folder's name, which is another in each run. */
const chromiumId = /^[a-p]{32}$/.exec(/** @type {any} */ (globalThis).chrome?.runtime?.id)?.[0];

/**
 * Chromium takes only an object's own properties that have a value, so a map, a set or a URL is empty.
 * @param {any} value
 * @returns {unknown}
 */
function ownProperties(value) {
  if (typeof value !== "object" || value === null || value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map(ownProperties);
  const kept = Object.entries(value).filter(([, part]) => part !== undefined && typeof part !== "function");
  return Object.fromEntries(kept.map(([key, part]) => [key, ownProperties(part)]));
}

/**
 * Those of version 4 differ in every run.
 * @param {string} text
 */
function withoutRandomUuids(text) {
  return text.replace(/[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}/g, "random");
}

/**
 * A value as JSON, backwards. A long text loses its middle, and a large value its end.
 * @param {unknown} root
 * @param {(json: string) => string} [edit]
 */
function describeValue(root, edit = withoutRandomUuids) {
  const LONGEST_TEXT = 1 << 13;
  const DEEPEST = 12;
  let room = 1 << 16;

  /** @param {string} text */
  const shortened = (text) => {
    const half = LONGEST_TEXT / 2;
    const kept = text.length > LONGEST_TEXT ? `${text.slice(0, half)} ${text.length} ${text.slice(-half)}` : text;
    room -= kept.length;
    return (chromiumId ? kept.replaceAll(chromiumId, "id") : kept).toWellFormed();
  };

  /**
   * Goes by tag, since `instanceof` fails for objects from another frame.
   * @param {any} value
   * @param {number} depth
   * @returns {unknown}
   */
  function plain(value, depth) {
    room -= 8;
    if (typeof value === "string" || typeof value === "bigint") return shortened(String(value));
    if (typeof value !== "object" || value === null) return typeof value === "function" ? undefined : value;
    const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (tag === "Date") return value.getTime();
    if (tag === "URL" || tag === "String" || tag === "RegExp") return shortened(String(value));
    if (tag === "Request" || tag === "Response") return shortened(value.url);
    if (tag === "SpeechSynthesisUtterance") return shortened(value.text);
    if (tag === "Blob" || tag === "File") return { type: value.type, size: value.size };
    if (tag === "ArrayBuffer" || ArrayBuffer.isView(value)) return shortened(hex(value));
    if (depth === DEEPEST) return tag;
    const isList = tag === "Array" || tag === "Set";
    const isTable = ["Map", "URLSearchParams", "FormData", "Headers"].includes(tag);
    const entries = [];
    for (const [key, part] of isList ? [...value].entries() : isTable ? value : Object.entries(value)) {
      if (room < 0) break;
      // The browser draws these, and they tell nothing of the page.
      const isDrawn = typeof part === "string" && /^(parentD|d)ocumentId$/.test(key);
      entries.push([isList ? key : shortened(String(key)), isDrawn ? "random" : plain(part, depth + 1)]);
    }
    return isList ? entries.map(([, part]) => part) : Object.fromEntries(entries);
  }

  /** @param {any} buffer */
  function hex(buffer) {
    const bytes = new Uint8Array(buffer.buffer ?? buffer, buffer.byteOffset, Math.min(buffer.byteLength, LONGEST_TEXT));
    return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  }

  try {
    return backwards(edit(toJson(plain(root, 0) ?? null)));
  } catch {
    // The call that is being watched will fail on this value itself.
    return backwards("null");
  }
}
