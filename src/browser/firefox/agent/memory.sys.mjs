// Searches an extension's live objects through the debugger, which sees into closures and, unlike
// a script, runs no getter and trips no proxy.

/* global ChromeUtils, Cu, Debugger */

ChromeUtils.importESModule("resource://gre/modules/jsdebugger.sys.mjs").addDebuggerToGlobal(globalThis);

/** The matches of `pattern` in what `windows` keep alive, each with the variable that leads to it. */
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
    return [...search.found].map(([text, holder]) => ({ text, variable: holder }));
  } finally {
    inspector.removeAllDebuggees();
  }
}

class Search {
  found = new Map();
  #seen = new Set();
  #pattern;

  constructor(pattern) {
    this.#pattern = pattern;
  }

  visit(root, rootHolder) {
    const stack = [[root, rootHolder]];
    while (stack.length > 0) {
      const [value, holder] = stack.pop();
      if (typeof value === "string") {
        for (const text of value.match(this.#pattern) ?? []) {
          if (!this.found.has(text)) this.found.set(text, holder);
        }
      } else if (typeof value === "object" && value && !this.#seen.has(value)) {
        this.#seen.add(value);
        try {
          for (const [part, name] of parts(value)) stack.push([part, name ?? holder]);
        } catch {
          // The object is dead, or belongs to the browser and not to the extension.
        }
      }
    }
  }
}

/** Yields what a scope or object holds, with the name if it is a variable. */
function* parts(value) {
  if (value instanceof Debugger.Environment) {
    yield [value.parent];
    if (value.type !== "declarative") return yield* globalVariables(value.object);
    for (const name of value.names()) yield [value.getVariable(name), name];
  } else if (value instanceof Debugger.Object) {
    if (value.isProxy) return yield [value.proxyTarget];
    for (const part of contents(value)) yield [part];
  }
}

function* globalVariables(global) {
  for (const name of Object.keys(Cu.waiveXrays(global.unsafeDereference()))) {
    yield [global.getOwnPropertyDescriptor(name)?.value, name];
  }
}

function* contents(object) {
  const kind = object.class;
  // Listing a window's properties creates them all, a buffer has one for each byte, and those of
  // localStorage are on disk.
  if (kind === "Window" || kind === "Storage" || /.Array$/.test(kind)) return;
  if (kind === "URL" || kind === "URLSearchParams") yield String(object.unsafeDereference());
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
  for (const key of [...object.getOwnPropertyNames(), ...object.getOwnPropertySymbols(), ...object.getOwnPrivateProperties()]) {
    yield key;
    yield object.getOwnPropertyDescriptor(key)?.value;
  }
}
