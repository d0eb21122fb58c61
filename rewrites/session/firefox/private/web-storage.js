// `localStorage` and `sessionStorage`, with changes kept in memory.

/**
 * @param {View} view
 * @param {() => Storage} normal Opened only if the extension uses it.
 * @param {Map<string, string | null>} changes `null` marks a removed key.
 */
export function copyOnWrite(view, normal, changes) {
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
