// A copy-on-write layer over the extension's storage: the private side reads the normal data, and its own changes
// stay in `layers`. There is one overlay for each private session, in the background.
"use strict";

incognify.createOverlay = (layers, persist) => {
  const { native } = incognify;
  /** @type {Set<Listener>} */
  const observers = new Set();
  // One request at a time, so that a read sees every write that was asked for before it.
  const inTurn = incognify.createQueue();

  /** @param {string} area */
  const layerOf = (area) => layers.get(area) ?? /** @type {Map<string, any>} */ (layers.set(area, new Map()).get(area));
  /**
   * The runtime keeps its own records in areas that have nothing underneath.
   * @param {string} area
   * @returns {any}
   */
  const realArea = (area) => (/^(local|sync|session)$/.test(area) ? incognify.nativeAt(`storage.${area}`) : undefined);
  const isReserved = (/** @type {string} */ key) => key.startsWith("incognify:");
  /** Whether the request being served is from a page that the user has just used. Nothing else is their choice. */
  let isChosen = false;
  /** A value that the private side has changed by itself may have gone into the new one. @param {string} area @param {string} key */
  const isSetting = (area, key) => /^(local|sync)$/.test(area) && settings.keptKeys.includes(key) && !layerOf(area).has(key);
  /** Whatever the analysis has shown, nothing lasts that could be an address or a sentence. @type {(value: any) => boolean} */
  const isPlain = (value) =>
    Object(value) === value ? Object.entries(value).flat().every(isPlain) : /^([\w#%-]{0,32}|-?\d+\.\d+\w{0,3})$/.test(String(value));
  const isKept = (/** @type {string} */ area, /** @type {OverlayEntry} */ [key, entry]) =>
    incognify.off ? Boolean(realArea(area)) : isChosen && isSetting(area, key) && isPlain(entry?.value);

  const kindOf = (/** @type {unknown} */ value) => Object.prototype.toString.call(value).slice(8, -1);
  const isRecord = (/** @type {unknown} */ value) => kindOf(value) === "Object";
  /** Firefox stores objects with cycles too. */
  const DEEPEST = 20;
  /** @type {(one: any, other: any, depth?: number) => boolean} */
  const isSame = (one, other, depth = 0) =>
    /^(Object|Array)$/.test(kindOf(one)) && kindOf(one) === kindOf(other) && depth < DEEPEST
      ? Object.keys({ ...one, ...other }).every((name) => isSame(one[name], other[name], depth + 1))
      : Object.is(one, other);

  /**
   * Settings and a record often share one key. So the fields that the private side has not changed follow the normal ones.
   * @type {(base: any, own: any, normal: any, depth?: number) => any}
   */
  const merged = (base, own, normal, depth = 0) => {
    if (isSame(base, normal)) return own;
    if (isSame(base, own)) return normal;
    if (![base, own, normal].every(isRecord) || depth > 3) return own;
    const field = (/** @type {string} */ name) => [name, merged(base[name], own[name], normal[name], depth + 1)];
    return Object.fromEntries(Object.keys({ ...own, ...normal }).map(field).filter(([, value]) => value !== undefined));
  };

  /** @param {string} area @param {string[] | null} keys @returns {Promise<Record<string, any>>} */
  async function get(area, keys) {
    const layer = layerOf(area);
    const below = keys?.filter((key) => !layer.has(key) || layer.get(key)?.base) ?? null;
    const items = (below?.length !== 0 && (await realArea(area)?.get(below))) || {};
    for (const key of keys ?? layer.keys()) {
      const entry = layer.get(key);
      if (entry?.base && isRecord(items[key])) {
        Object.assign(entry, { value: merged(entry.base, entry.value, items[key]), base: items[key] });
      }
      if (entry) items[key] = entry.value;
      else if (entry === null) delete items[key];
    }
    if (settings.reservedAreas) for (const key of Object.keys(items).filter(isReserved)) delete items[key];
    return items;
  }

  /** Chromium reports no change for an equal value, whatever the order of its fields. @param {any} value */
  const canonical = (value) =>
    JSON.stringify(value, (_, part) =>
      part?.constructor === Object
        ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
        : part,
    );

  /** @param {string} area @param {OverlayEntry[]} entries */
  async function changesOf(area, entries) {
    const before = await get(area, entries.map(([key]) => key));
    /** @type {Record<string, object>} */
    const changes = {};
    for (const [key, entry] of entries) {
      const oldValue = before[key];
      if (!entry && Object.hasOwn(before, key)) changes[key] = { oldValue };
      if (!entry || (settings.browser === "chromium" && canonical(oldValue) === canonical(entry.value))) continue;
      const showsOldValue = (settings.browser === "firefox" && area !== "sync") || oldValue !== undefined;
      changes[key] = { ...(showsOldValue && { oldValue }), newValue: entry.value };
    }
    return changes;
  }

  /** @param {string} area @param {OverlayEntry[]} entries */
  async function write(area, entries) {
    const changes = uses(/^storage.*onChanged/) ? realArea(area) && (await changesOf(area, entries)) : undefined;
    for (const [key, entry] of entries) {
      const earlier = layerOf(area).get(key);
      if (entry && isRecord(entry.value) && earlier !== null && realArea(area)) {
        const base = earlier?.base ?? (await realArea(area).get(key))[key] ?? {};
        if (isRecord(base)) entry.base = base;
      }
      layerOf(area).set(key, entry);
    }
    if (settings.browser === "chromium") await persist?.(area, entries.map(([key]) => key));
    if (uses(/^storage.*onChanged/) && changes && Object.keys(changes).length > 0) await announce(changes, area);
  }

  /**
   * Lets settings through to the real area, and writes the rest.
   * @param {string} area
   * @param {OverlayEntry[]} entries
   */
  async function writeOrKeep(area, entries) {
    const kept = entries.filter((entry) => isKept(area, entry));
    if (kept.length > 0) {
      const keys = kept.map(([key]) => key);
      const items = Object.fromEntries(kept.map(([key, entry]) => [key, entry?.value]));
      await (kept[0][1] ? realArea(area).set(items) : realArea(area).remove(keys));
      for (const key of keys) layerOf(area).delete(key);
      if (settings.browser === "chromium") await persist?.(area, keys);
    }
    await write(area, entries.filter((entry) => !kept.includes(entry)));
  }
  const change = settings.keepsKeys ? writeOrKeep : write;

  /** Content scripts get no more through the overlay than the browser would give them. @param {string} area */
  async function isOpenToContent(area) {
    if (settings.browser === "chromium" && uses(/setAccessLevel/)) {
      const level = layerOf("access").get(area)?.value ?? (await incognify.sharedRecord("access").read())?.[area];
      if (level && realArea(area)) return level !== "TRUSTED_CONTEXTS";
    }
    return /^(local|sync|managed)$/.test(area);
  }

  /** @param {object} changes @param {string} area */
  async function announce(changes, area) {
    for (const observer of observers) observer(changes, area);
    const message = { incognifyChanges: changes, area };
    const isOpen = await isOpenToContent(area);
    for (const [name, watcher] of layerOf("watchers")) {
      const frame = watcher.value;
      // No message reaches a content script that is in no tab, as one in a popup's frame is.
      if (frame && !(isOpen && frame.tabId >= 0)) continue;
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
  const methods = { get };
  methods.set = (area, items) => change(area, Object.entries(items).map(([key, value]) => [key, { value }]));
  methods.remove = (area, keys) => change(area, keys.map((/** @type {string} */ key) => [key, null]));
  methods.unchanged = async (area, keys) => {
    if (uses(/^storage.*onChanged/)) {
      for (const key of keys.filter((/** @type {string} */ key) => layerOf(area).get(key)?.base)) {
        const oldValue = layerOf(area).get(key)?.value;
        const newValue = (await get(area, [key]))[key];
        if (!isSame(oldValue, newValue)) await announce({ [key]: { oldValue, newValue } }, area);
      }
    }
    return keys.filter((/** @type {string} */ key) => !layerOf(area).has(key) && !isReserved(key));
  };
  if (uses(/^storage.*\.clear/)) {
    methods.clear = async (area) =>
      (incognify.off ? change : write)(area, Object.keys(await get(area, null)).map((key) => [key, null]));
  }
  if (uses(/getKeys/)) methods.getKeys = async (area) => Object.keys(await get(area, null));
  if (uses(/getBytesInUse/)) {
    methods.getBytesInUse = async (area, keys) => {
      const items = Object.entries(await get(area, keys));
      const below = items.map(([key]) => key).filter((key) => !layerOf(area).has(key));
      const own = items.filter(([key]) => layerOf(area).has(key)).map(([key, value]) => key + JSON.stringify(value));
      return new Blob(own).size + (below.length > 0 ? await realArea(area).getBytesInUse(below) : 0);
    };
  }
  if (uses(/^storage.*onChanged/)) {
    methods.watch = (_area, _argument, frame) =>
      write("watchers", [[frame ? `${frame.tabId} ${frame.frameId}` : "pages", { value: frame }]]);
  }
  if (uses(/setAccessLevel/)) methods.setAccessLevel = (area, value, frame) => frame || write("access", [[area, { value }]]);

  return {
    observers,
    serve: ({ area, method, argument, followsInput }, sender) =>
      inTurn(async () => {
        if (settings.userSwitch) await incognify.ready;
        const isContent = sender && !sender.url?.startsWith(native.runtime.getURL(""));
        if (settings.keepsKeys) isChosen = Boolean(sender && followsInput) && !isContent;
        if (isContent && !/^(unchanged|watch)$/.test(method) && !(await isOpenToContent(area))) {
          throw new Error("Access to storage is not allowed from this context.");
        }
        return methods[method](area, argument, isContent ? { tabId: sender.tab?.id, frameId: sender.frameId } : undefined);
      }),
  };
};
