/* exported probeEvents */

/**
 * The commands for what no headless browser can be made to do: go idle, lose the focus to another
 * program, take a keyword in its address bar, or have a setting stored.
 *
 * @param {Probe} probe
 */
function probeEvents(probe) {
  const paths = ["idle.onStateChanged", "windows.onFocusChanged", "omnibox.onInputStarted", "omnibox.onInputChanged", "omnibox.onInputEntered"];
  const listeners = new Map(paths.map((path) => [path, new Set()]));
  for (const [path, added] of listeners) {
    probe.wrapApi(`${path}.addListener`, (call, args) => (added.add(args[0]), call(args)));
    probe.wrapApi(`${path}.removeListener`, (call, args) => (added.delete(args[0]), call(args)));
  }

  let isIdle = false;
  probe.wrapApi("idle.queryState", (call, args) => {
    if (!isIdle) return call(args);
    const state = Promise.resolve("idle");
    return typeof args[1] === "function" ? void state.then(args[1]) : state;
  });

  // Taken now, since the extension may put something else in their place.
  const areas = new Map(
    ["local", "sync", "session"].flatMap((name) => {
      const [area] = probe.namespaces(`storage.${name}`);
      return area ? [[name, { set: area.set.bind(area), clear: area.clear.bind(area) }]] : [];
    }),
  );
  const [windows] = probe.namespaces("windows");
  const getLastFocused = windows?.getLastFocused.bind(windows);
  const hasOwnWebStorage = !probe.isContentScript && typeof document === "object";

  /**
   * @param {string} path
   * @param {unknown[]} args
   */
  function fire(path, ...args) {
    const called = [...(listeners.get(path) ?? [])];
    for (const listener of called) {
      probe.begin()();
      try {
        listener(...args);
      } catch (error) {
        // As in a real event, it is uncaught, and the other listeners still run.
        Promise.reject(error);
      }
    }
    return called.length > 0;
  }

  return {
    /** @param {boolean} hasLeft */
    idle(hasLeft) {
      isIdle = hasLeft;
      fire("idle.onStateChanged", isIdle ? "idle" : "active");
    },

    /** @param {boolean} hasLeft */
    async leaveBrowser(hasLeft) {
      if (!listeners.get("windows.onFocusChanged")?.size) return false;
      const { id } = hasLeft ? { id: windows.WINDOW_ID_NONE } : await new Promise((resolve) => getLastFocused(resolve));
      fire("windows.onFocusChanged", id);
      return true;
    },

    /** @param {{text: string, isPrivate: boolean}} input */
    omnibox({ text, isPrivate }) {
      const isSplit = probe.apis[0]?.runtime.getManifest?.().incognito === "split";
      if (isSplit && probe.isPrivate !== isPrivate) return false;
      const heard = [
        fire("omnibox.onInputStarted"),
        fire("omnibox.onInputChanged", text, () => {}),
        fire("omnibox.onInputEntered", text, "currentTab"),
      ];
      return heard.includes(true);
    },

    /** @param {{area: string, key: string, json: string}} setting */
    async set({ area, key, json }) {
      if (probe.isPrivate || probe.leavesStorageToBackground) return false;
      const value = JSON.parse(json);
      if (area === "localStorage" && hasOwnWebStorage) {
        localStorage.setItem(key, typeof value === "string" ? value : json);
        return true;
      }
      const store = areas.get(area);
      return Boolean(store) && (await new Promise((resolve) => store?.set({ [key]: value }, () => resolve(true))));
    },

    /** Empties the stores that outlast an uninstall in Firefox. */
    async forget() {
      if (probe.isContentScript) return;
      await Promise.allSettled([...areas.values()].map(({ clear }) => new Promise((resolve) => clear(resolve))));
      if (hasOwnWebStorage) localStorage.clear();
      // In Firefox a page of a private window may be refused the list.
      for (const { name } of await indexedDB.databases().catch(() => [])) indexedDB.deleteDatabase(name ?? "");
    },
  };
}
