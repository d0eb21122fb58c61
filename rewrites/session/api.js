// Puts a thin layer over `browser` and `chrome`, which the other files use to change single methods and events.
// Members are looked up when first used, so it does not matter how the extension spells their names.
"use strict";

globalThis.incognify = (() => {
  const native = settings.browser === "firefox" ? browser : chrome;
  /** @type {{ pattern: RegExp, adapter: (member: any, path: string) => any, isAsync?: boolean }[]} */
  const adapters = [];
  /** @type {Map<string, ApiEvent>} */
  const events = new Map();
  /** @type {{ error: Error, isChecked: boolean } | undefined} */
  let failure;

  /** @param {string} path */
  const nativeAt = (path) => path.split(".").reduce((/** @type {any} */ owner, name) => owner[name], native);

  /** @param {any} real @param {string} prefix @param {boolean} hasPromises */
  function facade(real, prefix, hasPromises) {
    const known = new Map();
    /** @param {any} name */
    function read(name) {
      if (name === "lastError" && failure) {
        failure.isChecked = true;
        return failure.error;
      }
      const value = real[name];
      if (Object(value) !== value || name === "lastError" || name in Object.prototype) return value;
      if (known.get(name)?.value !== value) known.set(name, { value, member: member(name, value) });
      return known.get(name).member;
    }
    /** @param {any} name @param {any} value */
    function member(name, value) {
      if (typeof name !== "string" || !/^[a-z]/.test(name)) return value;
      const path = prefix + name;
      const matching = adapters.filter(({ pattern }) => pattern.test(path));
      const adapted = (/** @type {any} */ base) => matching.reduce((inner, { adapter }) => adapter(inner, path), base);
      if (/^on(?!PageChanged)[A-Z]/.test(name)) return events.get(path) ?? events.set(path, adapted(value)).get(path);
      if (typeof value !== "function") return adapted(facade(value, `${path}.`, hasPromises));
      if (!matching.some(({ isAsync }) => isAsync)) return adapted(value.bind(real));
      return withCallback(adapted(nativeAt(path).bind(real)), hasPromises);
    }
    // What the extension assigns lands in `own`, and leaves the browser's objects as they are.
    return new Proxy(/** @type {any} */ ({}), {
      get: (own, name) => (Object.hasOwn(own, name) ? own[name] : read(name)),
      has: (own, name) => name in own || name in real,
      ownKeys: (own) => [...new Set([...Reflect.ownKeys(real), ...Reflect.ownKeys(own)])],
      getOwnPropertyDescriptor: (own, name) =>
        Reflect.getOwnPropertyDescriptor(own, name) ??
        (Object.hasOwn(real, name)
          ? { value: read(name), writable: true, enumerable: true, configurable: true }
          : undefined),
      defineProperty: (own, name, property) =>
        Reflect.defineProperty(own, name, {
          enumerable: true,
          configurable: true,
          ...("value" in property && { writable: true }),
          ...property,
        }),
    });
  }

  /**
   * Lets a method that returns a promise take a callback instead.
   * @param {Listener} method
   * @param {boolean} hasPromises
   */
  function withCallback(method, hasPromises) {
    return (/** @type {any[]} */ ...args) => {
      const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
      while (args.length > 1 && args.at(-1) === undefined) args.pop();
      const result = Promise.resolve(method(...args));
      if (!callback && hasPromises) return result;
      result.then(callback, (error) => {
        failure = { error, isChecked: false };
        try {
          callback?.();
        } finally {
          if (!failure.isChecked) console.error(`Unchecked lastError value: ${error}`);
          failure = undefined;
        }
      });
    };
  }

  /** @param {(typeof adapters)[number]} entry */
  function add(entry) {
    // A context in which nothing changes keeps the browser's own objects.
    if (adapters.push(entry) > 1) return;
    const hasPromises = settings.browser === "chromium" || chrome === native;
    const scope = /** @type {any} */ (globalThis);
    if (scope.browser) scope.browser = facade(native, "", true);
    scope.chrome = facade(chrome, "", hasPromises);
  }

  /** @param {Handler} handler @returns {(call: Listener, path: string) => Listener} */
  const unlessOff =
    (handler) =>
    (call, path) =>
    (...args) =>
      incognify.off ? call(...args) : handler(call, args, path);

  /** @type {Runtime["wrapEvent"]} */
  function wrapEvent(event, wrap) {
    const wrappers = new WeakMap();
    return Object.assign(Object.create(event), {
      addListener(/** @type {Listener} */ listener, /** @type {any[]} */ ...filters) {
        if (typeof listener === "function" && !wrappers.has(listener)) wrappers.set(listener, wrap(listener, filters[0]));
        event.addListener(wrappers.get(listener) ?? listener, ...filters);
      },
      removeListener: (/** @type {Listener} */ listener) => event.removeListener(wrappers.get(listener) ?? listener),
      hasListener: (/** @type {Listener} */ listener) => event.hasListener(wrappers.get(listener) ?? listener),
      hasListeners: /** @type {any} */ (event).hasListeners?.bind(event),
      dispatch: /** @type {any} */ (event).dispatch?.bind(event),
    });
  }

  /** @type {Runtime["createEvent"]} */
  function createEvent(onListen) {
    /** @type {Set<Listener>} */
    const listeners = new Set();
    return {
      addListener(listener) {
        listeners.add(listener);
        onListen?.();
      },
      removeListener: (listener) => void listeners.delete(listener),
      hasListener: (listener) => listeners.has(listener),
      hasListeners: () => listeners.size > 0,
      // Each in its own turn, so that one that throws does not stop the others.
      emit: (...args) => listeners.forEach((listener) => Promise.resolve().then(() => listener(...args))),
    };
  }

  /** Gives a function that runs jobs one after another. @type {Runtime["createQueue"]} */
  function createQueue() {
    let last = Promise.resolve();
    return (job) => {
      const result = last.then(job);
      last = result.catch(() => {});
      return result;
    };
  }

  return /** @type {Runtime} */ ({
    native,
    nativeAt,
    wrapEvent,
    createEvent,
    createQueue,
    sweeps: /** @type {Listener[]} */ ([]),
    starts: /** @type {Listener[]} */ ([]),
    // Chromium's offscreen documents cannot tell, and must be kept from the runtime's own messages.
    side: (native.extension?.inIncognitoContext ?? true) ? "private" : "normal",
    off: false,
    /** Replaces each member whose path matches. Later adapters wrap earlier ones. */
    adapt: (pattern, adapter, options) => add({ pattern, adapter, ...options }),
    /** Replaces methods that return at once. */
    intercept: (pattern, handler) => add({ pattern, adapter: unlessOff(handler) }),
    /** Replaces asynchronous methods. The handler deals in promises, even if the extension passed a callback. */
    answer: (pattern, handler) => add({ pattern, adapter: unlessOff(handler), isAsync: true }),
    /** Changes the arguments of events, and drops those for which `rewrite` gives null. */
    rewriteEvent: (pattern, rewrite) =>
      incognify.adapt(pattern, (event, path) =>
        wrapEvent(event, (listener) => (...args) => {
          const rewritten = rewrite(args, path);
          return rewritten ? listener(...rewritten) : undefined;
        }),
      ),
  });
})();
