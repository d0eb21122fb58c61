// The probe tells `incognify trace` what an extension does. It goes only into a throw-away build.
// The files of this folder are joined into one function, and main.js starts them.

/* exported Probe */

/** @typedef {(call: (args: any[]) => any, args: any[], self: any) => any} ProbeHandler */

/**
 * @typedef {object} ProbeTable What the platform table and the manifest say. In a path, `*` stands for any one name.
 * @property {[path: string, store: string, isCertain: boolean][]} apiSinks
 * @property {[path: string, store: string, isCertain: boolean][]} webSinks By interface. A setter ends in `=`.
 * @property {string[]} reads The functions that only give an answer.
 * @property {string[]} needInput The functions that a browser allows only in answer to the user's input.
 * @property {string[]} webEffects By interface.
 * @property {string | null} settingsPage The path of the options page, unless it doubles as a popup.
 * @property {boolean} menusStayInMemory Otherwise the browser saves them.
 * @property {string[]} privateEvents The events that can be a private window's.
 */

/** What the other files share: wrapping, reporting, and knowing whether the extension is busy. */
class Probe {
  /** @type {any} */
  scope = globalThis;

  /** `browser` and `chrome`, which may be one object, two, or absent. @type {any[]} */
  apis = [this.scope.browser, this.scope.chrome].filter((api) => api?.runtime?.id);

  isContentScript = !location.protocol.endsWith("-extension:") && typeof document === "object";

  /** Whether another context reads and sets the stores for the driver. */
  leavesStorageToBackground = this.isContentScript && Boolean(this.apis[0]?.runtime.getManifest?.().background);

  /** The path of the extension's own page or worker. */
  page = this.isContentScript ? null : location.pathname.slice(1);

  /** Undefined where the browser does not say: workers and offscreen documents. @type {boolean | undefined} */
  isPrivate = this.apis[0]?.extension?.inIncognitoContext;

  /** In a Firefox content script `window` is not the global object, and code uses both. */
  globals = [...new Set([this.scope, this.scope.window ?? this.scope])];

  realNow = Date.now;
  realSetTimeout = setTimeout.bind(this.scope.window ?? this.scope);
  #log = console.debug.bind(console);
  #stringify = JSON.stringify;

  /** The work under way, each with the time at which we stop waiting for it. @type {Set<{until: number}>} */
  #work = new Set();
  #activity = 0;
  #waitsInVain = 0;

  /** @param {ProbeTable} table */
  constructor(table) {
    this.table = table;
  }

  /**
   * The console is the one channel that every context has and that leaves nothing on disk.
   * @param {object} message
   */
  report(message) {
    this.#log(`incognify-probe ${this.#stringify(message)}`);
  }

  /** Where the extension is, down to the callers of its libraries. */
  stack() {
    const limit = this.scope.Error.stackTraceLimit;
    this.scope.Error.stackTraceLimit = 100;
    const { stack } = new Error();
    this.scope.Error.stackTraceLimit = limit;
    return String(stack);
  }

  /**
   * The kind of window that this context serves, unless it serves both. A session repair's private
   * instance is a normal context to the browser, and its runtime says which it is.
   */
  get side() {
    if (this.isPrivate || (this.isPrivate === false && this.scope.incognify?.side === "private")) return "private";
    return this.isContentScript ? "normal" : null;
  }

  /**
   * Sends calls of `owner[name]`, if there is such a function, through `handler`.
   * @param {any} owner
   * @param {string} name
   * @param {ProbeHandler} handler
   */
  wrap(owner, name, handler) {
    const original = owner?.[name];
    if (typeof original !== "function") return;
    const value = new Proxy(original, {
      apply: (target, self, args) => handler((args) => Reflect.apply(target, self, args), args, self),
    });
    this.replace(owner, name, value);
  }

  /**
   * An assignment is not enough: in a Firefox content script, many globals are read-only.
   * @param {any} owner
   * @param {string} name
   * @param {unknown} value
   */
  replace(owner, name, value) {
    if (!Reflect.set(owner, name, value) || owner[name] !== value) {
      Reflect.defineProperty(owner, name, { value, configurable: true, writable: true });
    }
  }

  /**
   * Like `wrap`, for a method of a web interface. A Firefox content script has its own copy of some,
   * from which the page's objects do not inherit.
   * @param {string} holder
   * @param {string} name
   * @param {ProbeHandler} handler
   */
  wrapMethod(holder, name, handler) {
    for (const owner of new Set(this.globals.map((it) => it[holder]?.prototype))) this.wrap(owner, name, handler);
  }

  /**
   * The objects at a path such as `storage.local`, under both names of the API.
   * @param {string} path
   * @returns {any[]}
   */
  namespaces(path) {
    /** @type {(owners: any[], name: string) => any[]} */
    const step = (owners, name) => owners.flatMap((it) => (name === "*" ? Object.values(it) : [it[name]])).filter(Boolean);
    return [...new Set(path.split(".").reduce(step, this.apis))];
  }

  /**
   * Like `wrap`, for a function such as `storage.local.set`.
   * @param {string} path
   * @param {ProbeHandler} handler
   */
  wrapApi(path, handler) {
    const dot = path.lastIndexOf(".");
    for (const owner of this.namespaces(path.slice(0, dot))) this.wrap(owner, path.slice(dot + 1), handler);
  }

  /**
   * Makes a call, and tells `done` how it ended, whether it takes a callback or gives a promise.
   * @param {(args: any[]) => any} call
   * @param {any[]} args
   * @param {(value: unknown, rejected: boolean) => void} done
   */
  follow(call, args, done) {
    const callback = args.at(-1);
    const takesCallback = typeof callback === "function";
    /** @this {unknown} @param {unknown[]} values */
    function calledBack(...values) {
      done(values[0], false);
      return callback.apply(this, values);
    }
    let result;
    try {
      result = call(takesCallback ? args.with(-1, calledBack) : args);
    } catch (error) {
      done(undefined, true);
      throw error;
    }
    if (takesCallback) return result;
    if (typeof result?.then !== "function") return (done(result, false), result);
    // The caller gets the derived promise, so that a rejection nobody handles is still reported.
    return result.then(
      (/** @type {unknown} */ value) => (done(value, false), value),
      (/** @type {unknown} */ error) => {
        done(undefined, true);
        throw error;
      },
    );
  }

  /**
   * Like `follow`, but tells only of a failure. A callback hears of that by `lastError`.
   * @param {(args: any[]) => any} call
   * @param {any[]} args
   * @param {() => void} failed
   */
  onFailure(call, args, failed) {
    return this.follow(call, args, (_, rejected) => {
      if (rejected || this.apis.some((api) => api.runtime.lastError)) failed();
    });
  }

  /**
   * Counts the extension as busy until the returned function is called.
   * @param {number} patience Milliseconds after which the work is taken to hang.
   */
  begin(patience = 5000) {
    const work = { until: this.realNow() + patience };
    this.#work.add(work);
    this.#activity++;
    return () => void this.#work.delete(work);
  }

  /**
   * Waits until nothing is under way, or for a few seconds. An extension that has been busy for
   * several such waits in a row is in a loop, and gets only a moment until it has rested.
   */
  async idle() {
    const deadline = this.realNow() + (this.#waitsInVain < 3 ? 5000 : 50);
    do {
      await new Promise((resolve) => this.realSetTimeout(resolve, this.#work.size > 0 ? 4 : 0));
      for (const work of this.#work) if (work.until < this.realNow()) this.#work.delete(work);
    } while (this.#work.size > 0 && this.realNow() < deadline);
    this.#waitsInVain = this.#work.size > 0 ? this.#waitsInVain + 1 : 0;
  }

  /** Whether any work began since the last call. */
  takeActivity() {
    const wasActive = this.#activity > 0;
    this.#activity = 0;
    return wasActive;
  }
}
