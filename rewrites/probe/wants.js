/* exported probeWants */

/**
 * Reports what an instrumented extension asks its surroundings for: settings, clicks, and answers
 * from servers that the test web does not have.
 *
 * @param {Probe} probe
 * @param {ProbeRecorder} recorder
 */
function probeWants(probe, recorder) {
  const LARGEST_SETTING = 20_000;

  // Not all their members: `entries`, `values`, `link` and `search` are fields far more often.
  const OF_LISTS = /^(0|length|map|flatMap|forEach|filter|find|some|every|reduce|join|sort)$/;
  const OF_TEXTS = /^(to[A-Z]\w+|trim|split|slice|substring|replace(All)?|includes|indexOf|\w+With|charAt)$/;

  for (const area of ["local", "sync"]) {
    probe.wrapApi(`storage.${area}.get`, (call, args) => {
      if (!recorder.isOn) return call(args);
      const named = [args[0]].flat().filter((key) => typeof key === "string");
      return probe.follow(call, args, (found) => {
        const values = { ...Object.fromEntries(named.map((key) => [key, null])), ...Object(found) };
        for (const [key, value] of Object.entries(values)) noteSetting(area, key, value);
      });
    });
  }
  if (!probe.isContentScript) {
    probe.wrap(probe.scope.Storage?.prototype, "getItem", (call, args, self) => {
      const value = call(args);
      if (recorder.isOn && self !== sessionStorage) noteSetting("localStorage", String(args[0]), value);
      return value;
    });
  }

  // The element names the first operation of each listener, for `src/explore/controls.js`.
  probe.wrapMethod("EventTarget", "addEventListener", (call, args, target) => {
    if (recorder.isOn && target?.nodeType === 1 && /^((dbl)?click|change|submit|input|key(up|down|press)|(mouse|pointer)(up|down))$/.test(args[0])) {
      const known = target.getAttribute("data-incognify-heard") ?? "";
      const code = /\$i\$\((\d+)/.exec(typeof args[1] === "function" ? String(args[1]) : "")?.[1];
      target.setAttribute("data-incognify-heard", `${known} ${code ?? ""}`.slice(0, 100));
      if (args[0] === "dblclick") target.setAttribute("data-incognify-twice", "");
    }
    return call(args);
  });

  let lastAddress = "";

  /**
   * Gives the address of a request, if it is one for the web from an instrumented script.
   * @param {any} target
   */
  function noteRequest(target) {
    const address = recorder.isOn ? URL.parse(target, location.href)?.href : undefined;
    if (!address?.startsWith("http")) return undefined;
    lastAddress = address;
    return address;
  }

  probe.wrap(probe.scope.XMLHttpRequest?.prototype, "open", (call, args, request) => {
    const address = noteRequest(args[1]);
    if (address) request.addEventListener("loadend", () => [0, 404].includes(request.status) && noteAnswer(address));
    return call(args);
  });
  probe.wrap(probe.scope, "fetch", (call, args) => {
    const address = noteRequest(args[0]?.url ?? args[0]);
    if (!address) return call(args);
    // A server that is not there sends no CORS headers either, so the request may fail outright.
    const standIn = () => {
      noteAnswer(address);
      return Object.assign(new Response("{}"), { json: async () => invent(address, []) });
    };
    return call(args).then((/** @type {Response} */ answer) => (answer.status === 404 ? standIn() : answer), standIn);
  });

  // A page that is parsed after a request is taken for its answer.
  probe.wrap(probe.scope.DOMParser?.prototype, "parseFromString", (call, args) => {
    const page = call(args);
    if (lastAddress) watchQueries(page, lastAddress, "");
    return page;
  });

  /**
   * An element that is asked for one of its own may well be expected to lack it.
   * @param {any} part
   * @param {string} url
   * @param {string} outer The selector that found it.
   */
  function watchQueries(part, url, outer) {
    for (const method of ["querySelector", "querySelectorAll", "getElementById"]) {
      probe.wrap(part, method, (call, args) => {
        const found = call(args);
        const selector = `${outer} ${method === "getElementById" ? "#" : ""}${args[0]}`.trim();
        const elements = found?.nodeType ? [found] : [...(found ?? [])];
        elements.forEach((element) => watchQueries(element, url, selector));
        if (elements.length === 0 && (!outer || found)) probe.report({ event: "asked", url, field: [], selector });
        return found;
      });
    }
  }

  /**
   * @param {string} area
   * @param {string} key
   * @param {unknown} value
   */
  function noteSetting(area, key, value) {
    try {
      if (JSON.stringify(value).length <= LARGEST_SETTING) probe.report({ event: "read", area, key, value });
    } catch {
      // What JSON cannot hold, no scenario can set.
    }
  }

  /**
   * @param {string} url
   * @param {string[]} [field] The way to a part of the answer, in which "0" is an item of a list.
   */
  function noteAnswer(url, field = []) {
    probe.report({ event: "asked", url, field });
  }

  /**
   * A value that has whatever is asked of it, and reports what that was.
   * @param {string} url
   * @param {string[]} field
   * @returns {unknown}
   */
  function invent(url, field) {
    const DEEPEST = 6;
    const text = "example";
    if (field.length > 0) noteAnswer(url, field);
    if (field.length >= DEEPEST) return text;
    /** @type {ProxyHandler<object>} */
    const handler = {
      get(_, name) {
        if (name === Symbol.toPrimitive || name === "toJSON") return () => text;
        if (name === "then" || String(name).startsWith("err")) return undefined;
        if (name === Symbol.iterator || OF_LISTS.test(String(name))) return member([invent(url, [...field, "0"])], name);
        if (name === "match") return (/** @type {any} */ { source }) => (probe.report({ event: "asked", url, field, pattern: source }), [text]);
        if (typeof name === "symbol" || OF_TEXTS.test(name)) return member(text, name);
        return invent(url, [...field, name]);
      },
    };
    return new Proxy({}, handler);
  }

  /**
   * @param {any} owner
   * @param {string | symbol} name
   */
  function member(owner, name) {
    return typeof owner[name] === "function" ? owner[name].bind(owner) : owner[name];
  }
}
