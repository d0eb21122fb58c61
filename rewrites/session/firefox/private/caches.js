// The Cache API for the private instance: it reads the normal caches, and keeps its own changes in memory.
// Entries are told apart by address alone; `Vary` is not looked at.

/** @typedef {{ body: ArrayBuffer | null, status: number, statusText: string, headers: [string, string][] }} Entry */
/** @typedef {{ hidesNormal: boolean, entries: Map<string, Entry | null> }} Layer */
/** @typedef {Map<string, Layer | null>} Changes By cache name. `null` marks what was deleted. */

// The browser's own, taken before it is replaced.
const { caches } = window;

/** @param {View} view @param {Changes} changes */
export function createCaches(view, changes) {
  const keys = async () =>
    [...new Set([...(await caches.keys()), ...changes.keys()])].filter((name) => changes.get(name) !== null);
  const has = async (/** @type {string} */ name) => (await keys()).includes(name);

  /** @param {string} name */
  async function open(name) {
    const layer = changes.get(name) ?? { hidesNormal: changes.has(name), entries: new Map() };
    changes.set(name, layer);
    // Opening a normal cache that does not exist would write its name to disk.
    return createCache(
      view,
      layer,
      !layer.hidesNormal && (await caches.has(name)) ? await caches.open(name) : undefined,
    );
  }

  return inScopeOf(view, {
    keys,
    has,
    open,
    async delete(/** @type {string} */ name) {
      const existed = await has(name);
      changes.set(name, null);
      return existed;
    },
    async match(/** @type {RequestInfo} */ request, /** @type {MultiCacheQueryOptions} */ options = {}) {
      for (const name of (await keys()).filter((name) => name === (options.cacheName ?? name))) {
        const response = await (await open(name)).match(request, options);
        if (response) return response;
      }
    },
  });
}

/** @param {View} view @param {Layer} layer @param {Cache} [normal] */
function createCache(view, { entries }, normal) {
  /** @param {RequestInfo} request @param {CacheQueryOptions} [options] */
  const addressOf = (request, options) =>
    new view.Request(/** @type {Request} */ (request).url ?? request).url.replace(
      options?.ignoreSearch ? /[?#].*/ : /#.*/,
      "",
    );

  /** @param {RequestInfo} [request] @param {CacheQueryOptions} [options] */
  async function find(request, options) {
    const below = ((await normal?.keys()) ?? [])
      .map((key) => addressOf(key))
      .filter((address) => !entries.has(address));
    const all = [...below, ...[...entries.keys()].filter((address) => entries.get(address))];
    return all.filter((address) => !request || addressOf(address, options) === addressOf(request, options));
  }

  /** @param {string} address */
  async function read(address) {
    const entry = entries.get(address);
    return entry ? new view.Response(entry.body, entry) : normal?.match(address, { ignoreVary: true });
  }

  /** @param {RequestInfo} request @param {Response} response */
  async function put(request, response) {
    const { status, statusText, headers } = response;
    const body = response.body && (await response.arrayBuffer());
    entries.delete(addressOf(request));
    entries.set(addressOf(request), { body, status: status || 200, statusText, headers: [...headers] });
  }

  /** @param {RequestInfo} request */
  async function add(request) {
    const response = await view.fetch(request);
    if (!response.ok) throw new view.TypeError(`Cache got a response with bad status ${response.status}`);
    await put(request, response);
  }

  /** @typedef {[RequestInfo?, CacheQueryOptions?]} Query */
  return inScopeOf(view, {
    put,
    add,
    addAll: async (/** @type {RequestInfo[]} */ requests) => void (await Promise.all(requests.map(add))),
    keys: async (/** @type {Query} */ ...query) => (await find(...query)).map((address) => new view.Request(address)),
    match: (/** @type {Query} */ ...query) => find(...query).then(([address]) => (address ? read(address) : undefined)),
    matchAll: async (/** @type {Query} */ ...query) => Promise.all((await find(...query)).map(read)),
    async delete(/** @type {Query} */ ...query) {
      const found = await find(...query);
      for (const address of found) entries.set(address, null);
      return found.length > 0;
    },
  });
}

/**
 * Makes the object and its promises the instance's own, for its `instanceof` tests.
 * @template T
 * @param {View} view
 * @param {T} methods
 * @returns {T}
 */
function inScopeOf(view, methods) {
  const object = /** @type {any} */ (new view.Object());
  for (const [name, method] of Object.entries(/** @type {Record<string, Listener>} */ (methods))) {
    object[name] = (/** @type {any[]} */ ...args) => view.Promise.resolve(method(...args));
  }
  return object;
}
