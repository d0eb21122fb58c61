// Searches an extension's live objects through the debugger, which sees into closures and, unlike
// a script, runs no getter and trips no proxy.

/* global ChromeUtils, Cu, Debugger, TextDecoder */

ChromeUtils.importESModule("resource://gre/modules/jsdebugger.sys.mjs").addDebuggerToGlobal(globalThis);

/** How many properties on the way to a match are named. */
const MOST_NAMED = 6;

/** The matches of `pattern` in what `windows` keep alive, each with the names that lead to it. */
export async function findRetained(windows, pattern) {
  // Script objects and the browser's hold each other. Each collector frees only its own side, and
  // the browser lets go of some things only after it has been told of a collection.
  for (let round = 0; round < 3; round++) {
    Cu.forceCC();
    await new Promise((resolve) => Cu.schedulePreciseShrinkingGC(resolve));
  }

  const inspector = new Debugger();
  try {
    const globals = windows.filter((window) => !Cu.isDeadWrapper(window)).map((window) => inspector.addDebuggee(window));
    const search = new Search(pattern);
    for (const global of globals) {
      search.visit(global.asEnvironment());
      search.visit(global.unsafeDereference().document.documentElement?.outerHTML, "document");
    }
    // Listeners are held by the browser, so no path leads to them from a global. Any other object
    // that only the browser holds is out of the extension's reach.
    for (const object of inspector.findObjects()) {
      search.visit(object.isBoundFunction ? object : object.environment, "this");
    }
    await search.readBlobs();
    return [...search.found.values()];
  } finally {
    inspector.removeAllDebuggees();
  }
}

class Search {
  found = new Map();
  #seen = new Set();
  #blobs = [];
  #pattern;

  constructor(pattern) {
    this.#pattern = pattern;
  }

  visit(root, rootVariable) {
    const stack = [{ value: root, variable: rootVariable }];
    while (stack.length > 0) {
      const step = stack.pop();
      const { value, variable } = step;
      if (typeof value === "string") {
        this.#read(value, step);
      } else if (typeof value === "object" && value && !this.#seen.has(value)) {
        this.#seen.add(value);
        try {
          if (value.class === "Blob" || value.class === "File") this.#blobs.push(step);
          for (const part of parts(value)) stack.push(part.variable ? part : { ...part, variable, from: step });
        } catch {
          // The object is dead, or belongs to the browser and not to the extension.
        }
      }
    }
  }

  async readBlobs() {
    for (const step of this.#blobs) this.#read(await step.value.unsafeDereference().text(), step);
  }

  #read(whole, step) {
    const { variable } = step;
    for (const text of whole.match(this.#pattern) ?? []) {
      this.found.set(`${text} ${variable} ${step.from?.property}`, { text, variable, through: properties(step) });
    }
  }
}

function properties(step) {
  const names = [];
  for (; step && names.length < MOST_NAMED; step = step.from) {
    if (step.property) names.push(step.property);
  }
  return names;
}

/** Yields each `value` that a scope or object holds, with its `variable` or `property` if it has one. */
function* parts(holder) {
  if (holder instanceof Debugger.Environment) {
    yield { value: holder.parent };
    if (holder.type !== "declarative") return yield* globalVariables(holder.object);
    for (const variable of holder.names()) yield { value: holder.getVariable(variable), variable };
  } else if (holder instanceof Debugger.Object) {
    if (holder.isProxy) return yield { value: holder.proxyTarget };
    // Listing a window's properties creates them all, those of localStorage are on disk, and a
    // buffer has one for each byte.
    if (holder.class === "Window" || holder.class === "Storage") return;
    if (/.Array$|^ArrayBuffer$/.test(holder.class)) return yield { value: new TextDecoder().decode(holder.unsafeDereference()) };
    for (const value of contents(holder)) yield { value };
    yield* ownProperties(holder);
  }
}

function* globalVariables(global) {
  for (const variable of Object.keys(Cu.waiveXrays(global.unsafeDereference()))) {
    yield { value: global.getOwnPropertyDescriptor(variable)?.value, variable };
  }
}

function* ownProperties(object) {
  for (const key of [...object.getOwnPropertyNames(), ...object.getOwnPropertySymbols(), ...object.getOwnPrivateProperties()]) {
    const name = typeof key === "symbol" ? key.description : key;
    yield { value: key };
    yield { value: object.getOwnPropertyDescriptor(key)?.value, property: /^\d/.test(name) ? undefined : name };
  }
}

/** What an object holds other than in properties. */
function* contents(object) {
  const kind = object.class;
  if (kind === "URL" || kind === "URLSearchParams") yield String(object.unsafeDereference());
  if (kind === "RegExp") yield object.unsafeDereference().source;
  if (kind === "Request" || kind === "Response") yield object.unsafeDereference().url;
  if (/Element$|Document$|^DocumentFragment$|^Text$/.test(kind)) yield markupApart(object.unsafeDereference());
  if (kind === "FormData" || kind === "Headers") {
    const texts = [];
    globalThis[kind].prototype.forEach.call(object.unsafeDereference(), (value, key) => texts.push(String(value), key));
    yield* texts;
  }
  if (kind === "Map" || kind === "Set") {
    const entries = [];
    globalThis[kind].prototype.forEach.call(object.unsafeDereference(), (value, key) => entries.push(value, key));
    yield* entries.map((entry) => object.makeDebuggeeValue(Cu.waiveXrays(entry)));
  }
  if (kind === "WeakMap") {
    const map = object.unsafeDereference();
    const values = ChromeUtils.nondeterministicGetWeakMapKeys(map).map((key) => WeakMap.prototype.get.call(map, key));
    yield* values.map((value) => object.makeDebuggeeValue(Cu.waiveXrays(value)));
  }
  if (object.isPromise && object.promiseState === "fulfilled") yield object.promiseValue;
  if (object.isBoundFunction) yield* [object.boundThis, ...object.boundArguments];
}

/** Of the tree that a node is in, unless that is a window's document, which is searched by itself. */
function markupApart(node) {
  const root = node.getRootNode({ composed: true });
  if (root.defaultView) return undefined;
  return root.outerHTML ?? [root.textContent, ...[...root.childNodes].map((child) => child.outerHTML)].join();
}
