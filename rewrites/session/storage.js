// On the private side, sends storage.local, storage.sync and storage.session through the overlay in the background.
"use strict";

if (incognify.side === "private") {
  const { native } = incognify;
  /** By path. @type {Map<string, ReturnType<Runtime["createEvent"]>>} */
  const events = new Map();
  let isWatching = false;
  /** Pending while the background may not be listening yet. @type {Promise<void> | undefined} */
  let contact;

  let lastInput = 0;
  if (settings.keepsKeys && location.protocol.endsWith("-extension:")) {
    for (const type of ["click", "keydown", "input", "change"]) addEventListener(type, () => (lastInput = Date.now()), true);
  }

  /** @param {StorageRequest} request */
  const ask = async (request) => {
    if (settings.keepsKeys) request.followsInput = Date.now() < lastInput + 5000;
    if (incognify.overlay) {
      const copy = structuredClone(request);
      return structuredClone(await (await incognify.overlay).serve(copy));
    }
    if (settings.makesContact && contact) {
      request = copyOf(request);
      await contact;
    }
    const { value, error } = await native.runtime.sendMessage({ incognifyStorage: request });
    if (error) throw new Error(error);
    return value;
  };
  incognify.askOverlay = ask;

  /**
   * A persistent background in Firefox listens once it has seen the private window, and a content script may be first.
   */
  const makeContact = async () => {
    const greeting = { incognifyStorage: { area: "local", method: "unchanged", argument: [] } };
    for (let tries = 0; tries < 100 && !(await native.runtime.sendMessage(greeting).catch(() => {}))?.value; tries++) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    contact = undefined;
  };
  if (settings.makesContact && !incognify.role) contact = makeContact();

  const isReserved = (/** @type {any} */ message) => message?.incognifyStorage || message?.incognifyChanges;

  // A content script that passes on what a web page gives it must not open the storage to that page.
  incognify.intercept(/^runtime\.sendMessage$/, (call, args) => {
    if (args.some(isReserved)) throw new Error("This message is reserved.");
    return call(...args);
  });

  /** Gives what the area would give back. @param {string} area @param {object} items */
  const asStored = (area, items) => {
    if (settings.browser === "chromium") {
      // It takes an object's own fields, so a date becomes an empty object.
      const ownFields = /** @this {any} @param {string} key @param {unknown} value */ function (key, value) {
        return typeof this[key]?.toJSON === "function" ? { ...this[key], toJSON: undefined } : value;
      };
      return JSON.parse(JSON.stringify(items, ownFields));
    }
    return area === "sync" ? JSON.parse(JSON.stringify(items)) : { ...items };
  };

  incognify.answer(/^storage\.(local|sync|session)\.(get\w*|set|remove|clear)$/, async (call, [argument], path) => {
    const [, area, method] = path.split(".");
    if (method === "set") return ask({ area, method, argument: asStored(area, argument) });
    const hasDefaults = Object(argument) === argument && !Array.isArray(argument);
    const keys = hasDefaults ? Object.keys(argument) : argument == null ? null : [argument].flat();
    const result = await ask({ area, method, argument: keys });
    if (method !== "get" || !hasDefaults) return result;
    const defaults = Object.entries(asStored(area, argument)).filter(([, value]) => value !== undefined);
    return withDefaults(result, Object.fromEntries(defaults));
  });

  /** @param {any} stored @param {any} defaults */
  const withDefaults = (stored, defaults) => {
    const isRecord = (/** @type {any} */ value) => Object(value) === value && !Array.isArray(value);
    for (const [key, fallback] of Object.entries(defaults)) {
      if (!Object.hasOwn(stored, key)) stored[key] = copyOf(fallback);
      else if (settings.browser === "chromium" && isRecord(stored[key]) && isRecord(fallback)) {
        // Chromium also fills in the fields of a stored object.
        withDefaults(stored[key], fallback);
      }
    }
    return stored;
  };

  /** @param {any} value */
  const copyOf = (value) => {
    try {
      // In a content script, the bare name would make the copy in the web page's scope.
      return globalThis.structuredClone(value);
    } catch {
      return value;
    }
  };

  if (settings.browser === "chromium") {
    incognify.answer(/^storage\.(local|sync|session)\.setAccessLevel$/, (_, [{ accessLevel }], path) =>
      ask({ area: path.split(".")[1], method: "setAccessLevel", argument: accessLevel }),
    );
  }

  /** @param {object} changes @param {string} area */
  const announce = (changes, area) => {
    if (Object.keys(changes).length === 0) return;
    events.get("storage.onChanged")?.emit(copyOf(changes), area);
    events.get(`storage.${area}.onChanged`)?.emit(copyOf(changes));
  };

  const watch = () => {
    if (isWatching) return;
    isWatching = true;
    // A change to the normal data shows unless the private side has its own value for that key.
    native.storage.onChanged.addListener(async (changes, area) => {
      const keys = await ask({ area, method: "unchanged", argument: Object.keys(changes) });
      announce(Object.fromEntries(keys.map((/** @type {string} */ key) => [key, changes[key]])), area);
    });
    if (incognify.overlay) {
      incognify.overlay.then(({ observers }) => observers.add(announce));
      return;
    }
    native.runtime.onMessage.addListener((message) => {
      if (message?.incognifyChanges) announce(message.incognifyChanges, message.area);
    });
    ask({ area: "watchers", method: "watch" });
  };

  incognify.adapt(/^storage\.((local|sync|session)\.)?onChanged$/, (_, path) =>
    events.set(path, incognify.createEvent(watch)).get(path),
  );

  incognify.rewriteEvent(/^runtime\.onMessage$/, (args) => (isReserved(args[0]) ? null : args));
}
