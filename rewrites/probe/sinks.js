/* global chromiumId, describeValue, ownProperties, probeTargets, toJson */
/* exported probeSinks, webStorage */

/**
 * A worker has none, and a sandboxed page may not ask.
 * @param {"localStorage" | "sessionStorage"} name
 * @returns {Storage | undefined}
 */
function webStorage(name) {
  try {
    return globalThis[name] ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * Reports each call that hands something to a store, with the markers in it.
 *
 * A *sure* call is on its way to the disk whatever happens next. The others are kept only in some
 * browsers or for some arguments, so they count once the marker has been found there.
 *
 * @param {Probe} probe
 * @param {ProbeNeedles} needles
 * @param {ReturnType<typeof probeRandom>} random
 */
function probeSinks(probe, needles, { hasJustDrawn, justDigested, unnotedRandom, withoutRandomIds }) {
  const { scope } = probe;
  const unmarked = { second: 0, count: 0 };
  const { isFleeting, callForSession } = probeTargets(probe, needles);

  // Chromium encrypts cookies, so the disk cannot confirm them. One with no date is never saved.
  const isLasting = (/** @type {any} */ cookie) =>
    cookie?.expirationDate > probe.realNow() / 1000 &&
    (cookie.storeId ? ["0", "firefox-default"].includes(cookie.storeId) : probe.isPrivate === false);
  for (const [path, store, isCertain] of probe.table.apiSinks) {
    probe.wrapApi(path, watchApi(path, store, store === "cookies" ? isLasting : () => isCertain));
  }

  // The web's own stores belong to the context, and those of a private one are dropped with it.
  if (probe.isPrivate) return;
  const sure = probe.isPrivate === false;
  for (const [path, store, isCertain] of probe.table.webSinks) {
    const [name, holder] = path.split(".").reverse();
    const owner = holder ? scope[holder]?.prototype : scope;
    if (name.endsWith("=")) watchSetter(store, owner, name.slice(0, -1));
    else probe.wrap(owner, name, watchWebApi(path, store, sure && isCertain));
  }
  watchWebStorage("localStorage", (key, value) => note("localStorage", sure, [key, value]));
  if (!probe.isContentScript) watchWebStorage("sessionStorage", (key, value) => note("memory", false, { [String(key)]: value }));

  /**
   * Reports a write before it is made, since its context may not live to see it end. If there was
   * anything to report, it gives the function to call when the write fails.
   * @param {string} store
   * @param {boolean} sure
   * @param {unknown} value
   * @param {boolean} [fleeting]
   */
  function note(store, sure, value, fleeting = false) {
    const seen = { bodies: /** @type {Promise<string>[]} */ ([]), opaque: false };
    const found = needles.find(value, seen);
    const { bodies, opaque } = seen;
    const at = probe.realNow();
    if (found.length === 0 && bodies.length === 0 && !wantsUnmarked(store, at)) return undefined;
    const setting = !probe.isContentScript && location.pathname === probe.table.settingsPage;
    const chance = { drawn: hasJustDrawn(), digested: justDigested() };
    const context = { event: "write", store, at, opaque, setting, fleeting, ...chance, private: probe.isPrivate === true, side: probe.side };
    const stack = probe.stack();

    /** @type {number[]} */
    const ids = [];
    let hasFailed = false;
    /** @type {(value: unknown, found: number[], sure: boolean) => void} */
    const report = (value, found, sure) => {
      const id = Math.floor(unnotedRandom() * Number.MAX_SAFE_INTEGER);
      ids.push(id);
      probe.report({ ...context, id, sure, needles: found, stack, value: describeValue(value, withoutRandomIds) });
    };
    report(value, found, sure);
    if (bodies.length > 0) {
      Promise.allSettled(bodies).then((results) => {
        const texts = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
        const found = needles.find(texts);
        // The call may yet fail unseen. For a marker, the disk will tell.
        if (!hasFailed) report(texts, found, sure && found.length === 0);
      });
    }
    return () => {
      hasFailed = true;
      for (const id of ids) probe.report({ event: "failed", id });
    };
  }

  /**
   * A write with no marker may hold encrypted data. A sample will do, and keeps bulk imports fast.
   * @param {string} store
   * @param {number} at
   */
  function wantsUnmarked(store, at) {
    if (["memory", "network cache", "session file"].includes(store)) return false;
    const second = Math.floor(at / 1000);
    if (second !== unmarked.second) Object.assign(unmarked, { second, count: 0 });
    return unmarked.count++ < 100;
  }

  /**
   * What is left of the arguments once the browser has them. Firefox clones, but for `storage.sync`.
   * @param {string} store
   * @param {unknown[]} args
   */
  function asReceived(store, args) {
    try {
      if (chromiumId) return ownProperties(args);
      return store === "storage.sync" ? JSON.parse(toJson(args)) : args;
    } catch {
      // It has a cycle, which browsers may skip.
      return args;
    }
  }

  /**
   * @param {string} path
   * @param {string} store
   * @param {(details: unknown) => boolean} isSure
   * @returns {ProbeHandler}
   */
  function watchApi(path, store, isSure) {
    return (call, args) => {
      const takeBack = note(store, isSure(args[0]), asReceived(store, args), isFleeting(path, args));
      if (!takeBack) return call(args);
      return store === "session file" ? callForSession(path, call, args, takeBack) : probe.onFailure(call, args, takeBack);
    };
  }

  /**
   * @param {string} path
   * @param {string} store
   * @param {boolean} sure
   * @returns {ProbeHandler}
   */
  function watchWebApi(path, store, sure) {
    return (call, args) => {
      const takeBack = note(store, sure, args, isFleeting(path, args));
      try {
        const result = call(args);
        if (takeBack && store === "IndexedDB" && result instanceof IDBRequest) {
          result.addEventListener("error", takeBack);
          result.transaction?.addEventListener("abort", takeBack);
        }
        return result;
      } catch (error) {
        takeBack?.();
        throw error;
      }
    };
  }

  /**
   * @param {string} store
   * @param {object | undefined} owner
   * @param {string} name
   */
  function watchSetter(store, owner, name) {
    const property = owner && Object.getOwnPropertyDescriptor(owner, name);
    if (!property || probe.isContentScript) return;
    probe.wrap(property, "set", (call, args) => (note(store, false, args), call(args)));
    Reflect.defineProperty(owner, name, property);
  }

  /**
   * Only a proxy sees `localStorage.name = value`, and the real methods refuse to work on one.
   * @param {"localStorage" | "sessionStorage"} name
   * @param {(key: string | symbol, value: string) => void} noteItem
   */
  function watchWebStorage(name, noteItem) {
    const real = scope.Storage && webStorage(name);
    if (!real) return;
    const watched = new Proxy(real, {
      get: (target, key) => Reflect.get(target, key),
      set(target, key, value) {
        noteItem(key, String(value));
        return Reflect.set(target, key, value);
      },
    });
    for (const method of ["getItem", "setItem", "removeItem", "clear", "key"]) {
      const original = scope.Storage.prototype[method];
      probe.wrap(scope.Storage.prototype, method, (_, args, self) => {
        const storage = self === watched ? real : self;
        const result = Reflect.apply(original, storage, args);
        if (method === "setItem" && storage === real) noteItem(String(args[0]), String(args[1]));
        return result;
      });
    }
    for (const global of probe.globals) {
      Reflect.defineProperty(global, name, { get: () => watched, configurable: true, enumerable: true });
    }
  }
}
