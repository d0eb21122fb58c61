// Reports the calls that hand a marker to a sink, in the words of the probe for WebExtensions.

/* exported probe */
var EXPORTED_SYMBOLS = ["probe"];

const { addOn } = ChromeUtils.import("resource://incognify/add-on.js");

const MOST_VALUES = 5000;

let needles = [];
let lastId = 0;
/** The call that was reported last, which may turn out to be only a wrapper of the next. */
let latest = null;

var probe = {
  watchFor(texts) {
    needles = texts.map((text) => text.toLowerCase());
  },

  /** `place` is `path:line:column`. Without one, it is that of the add-on's innermost call. */
  write(store, value, place) {
    const text = textIn(value).toLowerCase();
    const found = needles.flatMap((needle, number) => (text.includes(needle) ? [number] : []));
    if (found.length === 0) return;
    const frames = ownFrames();
    // The probe goes by the names of methods, and an add-on's own `write` calls the real one.
    if (latest && frames.length > latest.frames.length && frames.join().endsWith(latest.frames.slice(1).join())) {
      const isCaller = frames[frames.length - latest.frames.length].split(":")[0] === latest.frames[0].split(":")[0];
      if (isCaller) report({ event: "failed", id: latest.id });
    }
    latest = frames.length > 0 ? { id: ++lastId, frames } : null;
    Promise.resolve().then(() => (latest = null));
    const stack = `@moz-extension://legacy/${encodeURI(place || frames[0] || "")}`;
    // Firefox saves preferences by itself, and soon. Anything else has to be found on disk.
    const sure = store === "preferences";
    report({
      event: "write",
      id: latest ? latest.id : ++lastId,
      store,
      at: Date.now(),
      sure,
      needles: found,
      stack,
    });
  },
};

function report(message) {
  addOn.messages.push({ isError: false, text: `incognify-probe ${JSON.stringify(message)}` });
}

/** The translation keeps lines, but not columns. */
function ownFrames() {
  const frames = [];
  for (let frame = Components.stack; frame; frame = frame.caller) {
    const path = addOn.pathOf(frame.filename);
    if (path !== null && !path.startsWith("incognify/")) frames.push(`${path}:${frame.lineNumber}:1`);
  }
  return frames;
}

function textIn(root) {
  const texts = [];
  const values = new Set([root]);
  for (const value of values) {
    if (typeof value === "string") texts.push(value);
    if (typeof value !== "object" || value === null || values.size > MOST_VALUES) continue;
    try {
      for (const part of partsOf(value)) values.add(part);
    } catch (error) {
      // A closed stream, say, on which the call that is being watched will fail by itself.
    }
  }
  return texts.join("\n");
}

function partsOf(value) {
  if (ArrayBuffer.isView(value)) return [new TextDecoder().decode(value)];
  if (value instanceof Ci.nsISupportsString || value instanceof Ci.nsISupportsCString) return [value.data];
  if (value instanceof Ci.nsIURI) return [value.spec];
  if (value instanceof Ci.nsIFile) return [value.path];
  if (value instanceof Ci.nsILoginInfo) return [value.hostname, value.formSubmitURL, value.username];
  const kind = ChromeUtils.getClassName(value);
  if (kind.endsWith("Document")) return [value.documentElement.outerHTML];
  return kind === "Object" || kind === "Array" ? Object.entries(value).flat() : [];
}
