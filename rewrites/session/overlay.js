// A copy-on-write layer over the extension's storage: the private side reads the normal data, and its own changes
// stay in `layers`. There is one overlay for each private session, in the background.
"use strict";

incognify.createOverlay = (layers, persist) => {
  const { native, settings } = incognify;
  const isFirefox = settings.browser === "firefox";
  /** @type {Set<Listener>} */
  const observers = new Set();
  let queue = Promise.resolve();

  /** @param {string} area */
  const layerOf = (area) => layers.get(area) ?? /** @type {Map<string, any>} */ (layers.set(area, new Map()).get(area));
  /**
   * The runtime keeps its own records in areas that have nothing underneath.
   * @param {string} area
   * @returns {any}
   */
  const realArea = (area) => (/^(local|sync|session)$/.test(area) ? incognify.nativeAt(`storage.${area}`) : undefined);
  const isReserved = (/** @type {string} */ key) => key.startsWith("incognify:");
  const isKept = (/** @type {string} */ area, /** @type {string} */ key) =>
    incognify.off ? Boolean(realArea(area)) : /^(local|sync)$/.test(area) && settings.keptKeys.includes(key);

  /** @param {string} area @param {string[] | null} keys @returns {Promise<Record<string, any>>} */
  async function get(area, keys) {
    const layer = layerOf(area);
    const below = keys?.filter((key) => !layer.has(key)) ?? null;
    const items = (below?.length !== 0 && (await realArea(area)?.get(below))) || {};
    for (const key of keys ?? layer.keys()) {
      const entry = layer.get(key);
      if (entry) items[key] = entry.value;
      else if (entry === null) delete items[key];
    }
    for (const key of Object.keys(items).filter(isReserved)) delete items[key];
    return items;
  }

  /** @param {string} area @param {[string, { value: any } | null][]} entries */
  async function write(area, entries) {
    const keys = entries.map(([key]) => key);
    const before = await get(area, keys);
    /** @type {Record<string, object>} */
    const changes = {};
    for (const [key, entry] of entries) {
      layerOf(area).set(key, entry);
      const oldValue = before[key];
      if (!entry && Object.hasOwn(before, key)) changes[key] = { oldValue };
      if (!entry || (!isFirefox && canonical(oldValue) === canonical(entry.value))) continue;
      const showsOldValue = oldValue !== undefined || (isFirefox && area !== "sync");
      changes[key] = { ...(showsOldValue && { oldValue }), newValue: entry.value };
    }
    await persist?.(area, keys);
    if (realArea(area) && Object.keys(changes).length > 0) announce(changes, area);
  }

  /**
   * Lets settings through to the real area, and writes the rest.
   * @param {string} area
   * @param {[string, any][]} entries
   */
  async function change(area, entries) {
    const kept = entries.filter(([key]) => isKept(area, key));
    if (kept.length > 0) {
      const keys = kept.map(([key]) => key);
      const isRemoval = kept[0][1] === null;
      await (isRemoval
        ? realArea(area).remove(keys)
        : realArea(area).set(Object.fromEntries(kept.map(([key, { value }]) => [key, value]))));
      for (const key of keys) layerOf(area).delete(key);
      await persist?.(area, keys);
    }
    await write(
      area,
      entries.filter(([key]) => !isKept(area, key)),
    );
  }

  /** Chromium reports no change for an equal value, whatever the order of its fields. @param {any} value */
  const canonical = (value) =>
    JSON.stringify(value, (_, part) =>
      part?.constructor === Object
        ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
        : part,
    );

  /** Content scripts get no more through the overlay than the browser would give them. @param {string} area */
  const isOpenToContent = (area) =>
    /^(local|sync|session|managed|watchers)$/.test(area) && (layerOf("access").get(area)?.value ?? area !== "session");

  /** @param {object} changes @param {string} area */
  function announce(changes, area) {
    for (const observer of observers) observer(changes, area);
    const message = { incognifyChanges: changes, area };
    for (const [name, watcher] of layerOf("watchers")) {
      const frame = watcher.value;
      if (frame && !isOpenToContent(area)) continue;
      const sent = frame
        ? native.tabs.sendMessage(frame.tabId, message, { frameId: frame.frameId })
        : native.runtime.sendMessage(message);
      sent.catch((error) => {
        const isGone = /Receiving end does not exist/.test(error.message);
        // The frame's next page may have taken its place meanwhile.
        if (isGone && layerOf("watchers").get(name) === watcher) layerOf("watchers").delete(name);
      });
    }
  }

  /** @type {Record<string, (area: string, argument: any, frame?: { tabId?: number, frameId?: number }) => any>} */
  const methods = {
    get,
    getKeys: async (area) => Object.keys(await get(area, null)),
    async getBytesInUse(area, keys) {
      const items = Object.entries(await get(area, keys));
      const below = items.map(([key]) => key).filter((key) => !layerOf(area).has(key));
      const own = items.filter(([key]) => layerOf(area).has(key)).map(([key, value]) => key + JSON.stringify(value));
      return new Blob(own).size + (below.length > 0 ? await realArea(area).getBytesInUse(below) : 0);
    },
    set: (area, items) =>
      change(
        area,
        Object.entries(items).map(([key, value]) => [key, { value }]),
      ),
    remove: (area, keys) =>
      change(
        area,
        keys.map((/** @type {string} */ key) => [key, null]),
      ),
    clear: async (area) =>
      (incognify.off ? change : write)(
        area,
        Object.keys(await get(area, null)).map((key) => [key, null]),
      ),
    unchanged: (area, keys) => keys.filter((/** @type {string} */ key) => !layerOf(area).has(key) && !isReserved(key)),
    watch: (area, _, frame) =>
      write("watchers", [[frame ? `${frame.tabId} ${frame.frameId}` : "pages", { value: frame }]]),
    setAccessLevel: (area, level, frame) => frame || write("access", [[area, { value: level !== "TRUSTED_CONTEXTS" }]]),
  };

  return {
    observers,
    serve({ area, method, argument }, sender) {
      const isContent = sender && !sender.url?.startsWith(native.runtime.getURL(""));
      // One at a time, so that a read sees every write that was asked for before it.
      const result = queue.then(async () => {
        await incognify.ready;
        if (
          isContent &&
          method !== "unchanged" &&
          (!isOpenToContent(area) || (area === "watchers" && method !== "watch"))
        ) {
          throw new Error("Access to storage is not allowed from this context.");
        }
        return methods[method](
          area,
          argument,
          isContent ? { tabId: sender.tab?.id, frameId: sender.frameId } : undefined,
        );
      });
      queue = result.then(
        () => {},
        () => {},
      );
      return result;
    },
  };
};
