/* global describeValue */
/* exported probeState */

/**
 * The returned function reads all that the extension has stored or set for normal windows, and
 * gives a description of each part by its name. Given a name, it reads only that part.
 *
 * @param {Probe} probe
 */
function probeState(probe) {
  const MOST_RECORDS = 200;
  const { scope } = probe;

  /**
   * Taken now, since the probe and the extension may put something else in its place.
   * @param {string} path
   * @returns {((...args: unknown[]) => Promise<any>) | undefined}
   */
  function reader(path) {
    const dot = path.lastIndexOf(".");
    const [owner] = probe.namespaces(path.slice(0, dot));
    return owner?.[path.slice(dot + 1)]?.bind(owner);
  }

  /** @type {(path: string, argument: unknown, pick?: (all: any) => unknown) => (() => Promise<unknown>) | undefined} */
  function call(path, argument, pick = (/** @type {unknown} */ all) => all) {
    const read = reader(path);
    return read && (async () => pick(await (argument === undefined ? read() : read(argument))));
  }

  /** @type {(...names: string[]) => (items: any[]) => unknown} */
  const only = (...names) => (items) => items.map((item) => Object.fromEntries(names.map((name) => [name, item[name]])));

  const queryTabs = reader("tabs.query");
  const normalTabs = async () => ((await queryTabs?.({})) ?? []).filter((/** @type {any} */ tab) => !tab.incognito);
  const button = ["action", "browserAction", "pageAction"].flatMap((owner) =>
    ["Title", "BadgeText", "BadgeBackgroundColor", "Popup"].map((part) => ({ part, read: reader(`${owner}.get${part}`) })),
  );

  async function toolbar() {
    const tabId = (await normalTabs()).find((/** @type {any} */ tab) => tab.active)?.id;
    return Promise.all(button.flatMap(({ part, read }) => (read ? [read({ tabId }).then((it) => ({ [part]: it }))] : [])));
  }

  const open = probe.isContentScript ? undefined : scope.indexedDB?.open.bind(indexedDB);
  /** @type {(request: IDBRequest) => Promise<any>} */
  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
      // A database that is being upgraded answers when the extension lets it.
      probe.realSetTimeout(reject, 2000);
    });

  async function databases() {
    /** @type {Record<string, unknown>} */
    const all = {};
    for (const { name } of await indexedDB.databases()) {
      const request = open(name);
      // It has been deleted meanwhile, and must stay so.
      request.onupgradeneeded = () => request.transaction.abort();
      const database = await result(request);
      const names = [...database.objectStoreNames];
      const records = names.map((it) => result(database.transaction(it).objectStore(it).getAll(null, MOST_RECORDS)));
      database.close();
      for (const [at, each] of (await Promise.all(records)).entries()) all[`${name}/${names[at]}`] = each;
    }
    return all;
  }

  const ofAnyContext = {
    "storage.local": call("storage.local.get", null),
    "storage.sync": call("storage.sync.get", null),
  };
  const ofPages = probe.isContentScript
    ? {}
    : {
        "storage.session": call("storage.session.get", null),
        localStorage: typeof document === "object" ? async () => ({ ...localStorage }) : undefined,
        IndexedDB: databases,
        "the toolbar button": toolbar,
        "the list of open tabs": async () => only("url", "pinned")(await normalTabs()),
        "the list of bookmarks": call("bookmarks.search", {}, only("title", "url")),
        "the history": call("history.search", { text: "", startTime: 0 }, only("url")),
        "the list of containers": call("contextualIdentities.query", {}, only("name", "color")),
        "the list of dynamic rules": call("declarativeNetRequest.getDynamicRules", undefined),
        "the list of rulesets": call("declarativeNetRequest.getEnabledRulesets", undefined),
      };

  return async (/** @type {string | null} */ wanted) => {
    if (probe.side === "private" || probe.isPrivate === undefined || probe.leavesStorageToBackground) return {};
    const parts = Object.entries({ ...ofAnyContext, ...ofPages }).flatMap(([name, read]) =>
      read && name === (wanted ?? name) ? [read().then((value) => [[name, describeValue(value)]], () => [])] : [],
    );
    return Object.fromEntries((await Promise.all(parts)).flat());
  };
}
