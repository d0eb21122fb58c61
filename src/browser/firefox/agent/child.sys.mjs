// The Firefox driver's hands in each content process: input, evaluation and the console.

/* global Cc, ChromeUtils, Ci, Cu, JSProcessActorChild, Services */

const lazy = {};
ChromeUtils.defineESModuleGetters(lazy, {
  ExtensionContent: "resource://gre/modules/ExtensionContent.sys.mjs",
  findRetained: "resource://incognify/memory.sys.mjs",
  setTimeout: "resource://gre/modules/Timer.sys.mjs",
});

const consoleStorage = Cc["@mozilla.org/consoleAPI-storage;1"].getService(Ci.nsIConsoleAPIStorage);

export class IncognifyChild extends JSProcessActorChild {
  actorCreated() {
    const origin = Services.cpmm.sharedData.get("incognify:origin");
    consoleStorage.addLogEventListener((event) => {
      if (!event.filename?.startsWith(origin)) return;
      const text = Array.from(event.arguments, describe).join(" ");
      this.sendAsyncMessage("console", { isError: event.level === "error", text });
    }, Services.scriptSecurityManager.getSystemPrincipal());
  }

  /** Observing new documents only serves to create the actor before any script runs. */
  observe() {}

  receiveMessage({ name, data }) {
    return queries[name](data);
  }
}

const queries = {
  ping() {},

  async press({ page, keys }) {
    for (const { shiftKey, ctrlKey, altKey, ...key } of keys) {
      const window = windowOf(page);
      if (!window) return;
      const keyboard = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
      keyboard.beginInputTransactionForTests(window);
      const modifiers = [shiftKey && "Shift", ctrlKey && "Control", altKey && "Alt"].filter(Boolean);
      const events = [...modifiers.map((key) => ({ key })), key].map((init) => new window.KeyboardEvent("", init));
      events.forEach((event) => keyboard.keydown(event));
      events.reverse().forEach((event) => keyboard.keyup(event));
      await pause();
    }
  },

  /** Tells whether the page let the last event have its usual effect. */
  async mouse({ page, events }) {
    const window = windowOf(page);
    if (!window) return false;
    const prevented = events.map(({ type, x, y, button, buttons, detail, modifiers = 0 }) =>
      window.synthesizeMouseEvent
        ? window.synthesizeMouseEvent(type, x, y, { button, buttons, modifiers, clickCount: detail })
        : window.windowUtils.sendMouseEvent(type, x, y, button, detail, modifiers),
    );
    // A link or form starts to load from a task of its own.
    await pause(10);
    return !prevented.at(-1);
  },

  evaluateInPage({ page, expression }) {
    const window = windowOf(page);
    return window && evaluate(expression, window, (source) => inWindow(source, window));
  },

  async evaluateInExtension({ extensionId, expression }) {
    const outcomes = [];
    for (const window of allWindows()) {
      const { sandbox } = lazy.ExtensionContent.getContextByExtensionId(extensionId, window) ?? {};
      if (belongsTo(extensionId, window)) {
        outcomes.push(evaluate(expression, window, (source) => inWindow(source, window)));
      } else if (sandbox) {
        outcomes.push(evaluate(expression, window, (source) => Cu.evalInSandbox(source, sandbox)));
      }
    }
    return (await Promise.all(outcomes)).filter(Boolean);
  },

  searchMemory({ extensionId, needles }) {
    const windows = allWindows().filter((window) => belongsTo(extensionId, window));
    if (windows.length === 0) return [];
    // What the extension logged is kept by the console, not by the extension.
    consoleStorage.clearEvents();
    Services.console.reset();
    const pattern = needles.map((needle) => needle.replace(/\W/g, "\\$&")).join("|");
    return lazy.findRetained(windows, new RegExp(pattern, "gi"));
  },
};

const pause = (milliseconds = 0) => new Promise((resolve) => lazy.setTimeout(resolve, milliseconds));

const belongsTo = (extensionId, window) => window.document.nodePrincipal.addonId === extensionId;

const windowOf = (page) => allWindows().find((window) => window.browsingContext.id === page);

/** Every window of this process, frames included. */
function allWindows() {
  const windows = new Set();
  for (const root of Services.ww.getWindowEnumerator()) {
    for (const context of root.browsingContext?.getAllBrowsingContextsInSubtree() ?? []) {
      if (context.docShell && !context.isDiscarded) windows.add(context.window);
    }
  }
  return [...windows];
}

const sandboxes = new WeakMap();

/** A sandbox sees the window's globals, and is not bound by its content security policy. */
function inWindow(source, window) {
  const { document } = window;
  if (!sandboxes.has(document)) {
    sandboxes.set(document, Cu.Sandbox(window, { sandboxPrototype: window, wantXrays: false, sameZoneAs: window }));
  }
  return Cu.evalInSandbox(source, sandboxes.get(document));
}

/** Gives `{json}` or `{error}`, or null if the document went away first. */
async function evaluate(expression, window, run) {
  const document = window.windowGlobalChild;
  let outcome;
  const settled = Promise.resolve(run(`(async () => JSON.stringify(await (${expression}\n)))()`)).then(
    (json) => (outcome = { json }),
    (error) => (outcome = { error: describe(error) }),
  );
  while (!outcome && document && !document.isClosed) await Promise.race([settled, pause(50)]);
  return outcome ?? null;
}

function describe(value) {
  try {
    return value?.message ?? String(value);
  } catch {
    return "[object]";
  }
}
