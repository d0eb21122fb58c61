// The private instance lives in a frame of the normal background, and would share all of its web storage.

/**
 * @param {View} view
 * @param {{ localItems: Map<string, string | null>, sessionItems: Map<string, string | null> }} items
 * @param {Record<string, unknown>} otherGlobals Further replacements for what `view` has.
 */
export function isolateWebStorage(view, { localItems, sessionItems }, otherGlobals) {
  const globals = {
    ...otherGlobals,
    localStorage: copyOnWrite(view, () => localStorage, localItems),
    sessionStorage: copyOnWrite(view, () => sessionStorage, sessionItems),
    BroadcastChannel: class extends view.BroadcastChannel {
      constructor(/** @type {string} */ name) {
        super(`${incognify.sides.PRIVATE_MARK}:${name}`);
        Object.defineProperty(this, "name", { value: name });
      }
    },
  };
  for (const [name, value] of Object.entries(globals)) {
    Object.defineProperty(view, name, { value, writable: true, configurable: true });
  }

  // As in Firefox's own private contexts, there is no file system.
  view.navigator.storage.getDirectory = () =>
    view.Promise.reject(new view.DOMException("Security error when calling GetDirectory", "SecurityError"));

  const cookies = new Map(
    view.document.cookie
      .split("; ")
      .filter(Boolean)
      .map((pair) => [pair.split("=")[0], pair]),
  );
  Object.defineProperty(view.document, "cookie", {
    get: () => [...cookies.values()].join("; "),
    set(cookie) {
      cookies.set(String(cookie).split("=")[0].trim(), String(cookie).split(";")[0].trim());
    },
  });
}

/**
 * @param {View} view
 * @param {() => Storage} normal Opened only if the extension uses it.
 * @param {Map<string, string | null>} changes `null` marks a removed key.
 */
function copyOnWrite(view, normal, changes) {
  /** @param {unknown} key */
  const getItem = (key) =>
    changes.has(String(key)) ? (changes.get(String(key)) ?? null) : normal().getItem(String(key));
  const keys = () => [...new Set([...Object.keys(normal()), ...changes.keys()])].filter((key) => getItem(key) !== null);
  const methods = {
    getItem,
    setItem: (/** @type {unknown} */ key, /** @type {unknown} */ value) => void changes.set(String(key), String(value)),
    removeItem: (/** @type {unknown} */ key) => void changes.set(String(key), null),
    clear: () => keys().forEach(methods.removeItem),
    key: (/** @type {number} */ index) => keys()[index] ?? null,
    get length() {
      return keys().length;
    },
  };
  const prototype = Object.create(view.Storage.prototype, Object.getOwnPropertyDescriptors(methods));
  const isItem = (/** @type {string | symbol} */ name) => typeof name === "string" && getItem(name) !== null;

  return new Proxy(Object.create(prototype), {
    get: (storage, name) => (name in storage || !isItem(name) ? storage[name] : getItem(name)),
    set: (_, name, value) => (methods.setItem(name, value), true),
    defineProperty: (_, name, { value }) => (methods.setItem(name, value), true),
    deleteProperty: (_, name) => (methods.removeItem(name), true),
    has: (storage, name) => name in storage || isItem(name),
    ownKeys: keys,
    getOwnPropertyDescriptor: (_, name) =>
      isItem(name) ? { value: getItem(name), writable: true, enumerable: true, configurable: true } : undefined,
  });
}
