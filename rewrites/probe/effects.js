/* global describeValue, withoutRandomUuids */
/* exported ProbeEffects */

/** Reports what the extension does, with the arguments, so that two runs can be compared. */
class ProbeEffects {
  static #NOT_APIS = /^(on[A-Z]|[A-Z]|lastError$|i18n$|app$|csi$|dom$|loadTimes$|test$)/;

  /** In one step. An animation would fill any log. */
  static #MOST = 300;

  #probe;
  #withoutRandomIds;
  /** A function counts as having an effect unless its row says that it only reads. */
  #reads;
  #needsInput;
  /** @type {Set<string>} */
  #reported = new Set();
  #isFeigningInput = false;

  /**
   * @param {Probe} probe
   * @param {(json: string) => string} withoutRandomIds
   */
  constructor(probe, withoutRandomIds) {
    this.#probe = probe;
    this.#withoutRandomIds = (/** @type {string} */ json) => withoutRandomIds(withoutRandomUuids(json));
    const anyOf = (/** @type {string[]} */ paths) => new RegExp(`^(${paths.join("|").replaceAll("*", "\\w+")})$`);
    this.#reads = anyOf(probe.table.reads);
    this.#needsInput = anyOf(probe.table.needInput);
    const seen = new Set();
    for (const api of probe.apis) this.#watch(api, "", seen);
    this.#watchBlocking();
  }

  /**
   * @param {string} name
   * @param {unknown} what
   */
  note(name, what) {
    if (this.#reported.size >= ProbeEffects.#MOST) return;
    // What is stored is read again by other contexts, which do not know this one's draws.
    const value = describeValue(what, name.startsWith("storage.") ? undefined : this.#withoutRandomIds);
    if (this.#reported.has(name + value)) return;
    this.#reported.add(name + value);
    this.#probe.report({ event: "effect", name, value, side: this.#probe.side, stack: this.#probe.stack() });
  }

  /**
   * @param {string} name
   * @param {any[]} args
   */
  noteCall(name, args) {
    if (name === "scripting.executeScript" && args[0]?.args) {
      this.note("the arguments of an injected function", args[0].args);
      args = args.with(0, { ...args[0], args: undefined });
    }
    this.note(name, ProbeEffects.#named(name, args));
  }

  forget() {
    this.#reported.clear();
  }

  /**
   * The driver dispatches some events by itself, and the browser does not take those for input.
   * @param {() => void} dispatch
   */
  feignInput(dispatch) {
    this.#isFeigningInput = true;
    try {
      dispatch();
    } finally {
      this.#isFeigningInput = false;
    }
  }

  /**
   * @param {string} name
   * @param {(args: any[]) => any} call
   * @param {any[]} args
   */
  #call(name, call, args) {
    this.noteCall(name, args);
    if (this.#isFeigningInput || !this.#needsInput.test(name)) return call(args);
    return this.#probe.onFailure(call, args, () => this.note("what the browser refuses", name));
  }

  /**
   * @param {any} owner
   * @param {string} prefix
   * @param {Set<unknown>} seen `browser` and `chrome` may share their namespaces.
   */
  #watch(owner, prefix, seen) {
    for (const key of Object.keys(owner).filter((key) => !ProbeEffects.#NOT_APIS.test(key))) {
      const member = ProbeEffects.#read(owner, key);
      const name = (prefix + key).replace(/^contextMenus\./, "menus.");
      if (typeof member === "object" && member && !seen.has(member) && name.split(".").length < 4) {
        this.#watch(member, `${name}.`, seen.add(member));
      } else if (typeof member === "function" && !this.#reads.test(name)) {
        this.#probe.wrap(owner, key, (call, args) => this.#call(name, call, args));
      }
    }
  }

  /** What a blocking listener returns is what it does. */
  #watchBlocking() {
    const probe = this.#probe;
    /** @type {WeakMap<Function, Function>} */
    const standIns = new WeakMap();
    for (const event of ["onBeforeRequest", "onBeforeSendHeaders", "onHeadersReceived"]) {
      const path = `webRequest.${event}`;
      /** @param {Function} listener */
      const standInFor = (listener) => (/** @type {any} */ request) => {
        const headers = (request.incognito && ProbeEffects.#headersOf(request)) || [];
        const note = (/** @type {unknown} */ answer) => {
          // The promise of a private instance is of another realm, and is passed on as it is.
          if (request.incognito) Promise.resolve(answer).then((it) => this.#noteProtection(event, headers, it), () => {});
          if (answer && !request.incognito && request.tabId >= 0) this.note(`the answer to ${path}`, { [request.type]: answer });
          return answer;
        };
        const answer = listener(request);
        return answer instanceof Promise ? answer.then(note) : note(answer);
      };
      probe.wrapApi(`${path}.addListener`, (call, args) => {
        if (typeof args[0] !== "function" || !args[2]?.includes("blocking")) return call(args);
        if (!standIns.has(args[0])) standIns.set(args[0], standInFor(args[0]));
        return call(args.with(0, standIns.get(args[0])));
      });
      for (const method of ["removeListener", "hasListener"]) {
        probe.wrapApi(`${path}.${method}`, (call, [listener]) => call([standIns.get(listener) ?? listener]));
      }
    }
  }

  /**
   * @param {any} holder A request, or the answer to one.
   * @returns {string[] | undefined}
   */
  static #headersOf(holder) {
    return (holder?.responseHeaders ?? holder?.requestHeaders)?.map((/** @type {any} */ it) => `${it?.name}: ${it?.value}`.toLowerCase());
  }

  /**
   * @param {string} event
   * @param {string[]} before
   * @param {any} answer
   */
  #noteProtection(event, before, answer) {
    if (answer?.redirectUrl) this.#probe.report({ event: "protected", what: "requests are no longer redirected" });
    const after = ProbeEffects.#headersOf(answer) ?? before;
    if (after.length === before.length && after.every((it) => before.includes(it))) return;
    this.#probe.report({ event: "protected", what: `the headers in webRequest.${event} are no longer changed` });
  }

  /**
   * A member that this context may not use can throw.
   * @param {any} owner
   * @param {string} key
   */
  static #read(owner, key) {
    try {
      return owner[key];
    } catch {
      return undefined;
    }
  }

  /**
   * The arguments by name. Code that is injected as text may have been repaired, and shows by what
   * it does.
   * @param {string} name
   * @param {any[]} args
   */
  static #named(name, args) {
    if (name.startsWith("tabs.") && args[0] == null) args = args.slice(1);
    const takesId = /^(tabs|tabGroups|windows|pageAction|sessions)\./.test(name) && typeof [args[0]].flat()[0] === "number";
    // An id may be left out, and then means the tab in front.
    const names = [...(takesId ? ["tabId"] : []), "first", "second", "third"];
    return Object.fromEntries(args.map((it, at) => [names[at] ?? "last", typeof it?.code === "string" ? { ...it, code: "" } : it]));
  }
}
