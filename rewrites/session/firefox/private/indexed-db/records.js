// The data of an in-memory IndexedDB database: plain sorted lists, which can be cloned and copied for a rollback.

/** @typedef {{ key: IDBValidKey, primaryKey: IDBValidKey, value: any }} Entry */
/** @typedef {{ keyPath: string | string[], unique: boolean, multiEntry: boolean, entries: Entry[] }} Index */
/**
 * @typedef {{ keyPath: string | string[] | null, autoIncrement: boolean, nextKey: number, entries: Entry[], indexes:
 *   Map<string, Index> }} Store
 */
/** @typedef {{ version: number, stores: Map<string, Store> }} Database */

/**
 * Throws a DataError for what is no key.
 * @param {any} a
 * @param {any} b
 */
export const compare = (a, b) => indexedDB.cmp(a, b);

/** @param {string} name @param {string} message @returns {never} */
export function fail(name, message) {
  throw new DOMException(message, name);
}

/** @param {any} query A key, a range or nothing. @returns {IDBKeyRange | undefined} */
export function rangeOf(query) {
  if (query == null) return undefined;
  return typeof query === "object" && "lowerOpen" in query ? query : IDBKeyRange.only(query);
}

/**
 * The index of the first entry that `isBefore` is false for.
 * @param {Entry[]} entries
 * @param {(entry: Entry) => boolean} isBefore
 */
export function search(entries, isBefore) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(entries[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Entry[]} entries @param {IDBKeyRange} [range] @returns {[number, number]} */
export function bounds(entries, range) {
  return [
    range?.lower === undefined
      ? 0
      : search(entries, ({ key }) => compare(key, range.lower) < (range.lowerOpen ? 1 : 0)),
    range?.upper === undefined
      ? entries.length
      : search(entries, ({ key }) => compare(key, range.upper) < (range.upperOpen ? 0 : 1)),
  ];
}

/** @param {any} value @param {string | string[]} keyPath @returns {any} */
export function keyAt(value, keyPath) {
  if (Array.isArray(keyPath)) return keyPath.map((path) => keyAt(value, path));
  return keyPath === "" ? value : keyPath.split(".").reduce((owner, name) => owner?.[name], value);
}

/** @param {Store} store @param {any} value @param {IDBValidKey | undefined} givenKey @param {boolean} mayReplace */
export function put(store, value, givenKey, mayReplace) {
  const key = givenKey ?? store.nextKey;
  if (givenKey === undefined && typeof store.keyPath === "string") {
    const names = store.keyPath.split(".");
    names.slice(0, -1).reduce((owner, name) => (owner[name] ??= {}), value)[names[names.length - 1]] = key;
  }
  const entry = { key, primaryKey: key, value };
  if (!mayReplace && holders(store.entries, key).length > 0) fail("ConstraintError", "The key is already in use.");
  for (const index of store.indexes.values()) checkUnique(index, entry);
  if (typeof key === "number") store.nextKey = Math.max(store.nextKey, Math.floor(key) + 1);
  remove(store, IDBKeyRange.only(key));
  insert(store.entries, entry);
  for (const index of store.indexes.values())
    for (const indexed of indexEntries(index, entry)) insert(index.entries, indexed);
  return key;
}

/** @param {Store} store @param {IDBKeyRange} [range] */
export function remove(store, range) {
  const [start, end] = bounds(store.entries, range);
  for (const entry of store.entries.splice(start, end - start)) {
    for (const index of store.indexes.values()) {
      for (const indexed of indexEntries(index, entry)) index.entries.splice(positionOf(index.entries, indexed), 1);
    }
  }
}

/** @param {Store} store @param {Index} index */
export function fillIndex(store, index) {
  index.entries = store.entries.flatMap((entry) => indexEntries(index, entry)).sort(order);
  for (const entry of store.entries) checkUnique(index, entry);
}

/**
 * Entries are never changed in place, so copying the lists is enough.
 * @param {Store} store
 * @returns {Store}
 */
export function copyOf(store) {
  const indexes = new Map([...store.indexes].map(([name, index]) => [name, { ...index, entries: [...index.entries] }]));
  return { ...store, entries: [...store.entries], indexes };
}

const order = (/** @type {Entry} */ a, /** @type {Entry} */ b) =>
  compare(a.key, b.key) || compare(a.primaryKey, b.primaryKey);
const positionOf = (/** @type {Entry[]} */ entries, /** @type {Entry} */ entry) =>
  search(entries, (other) => order(other, entry) < 0);
const insert = (/** @type {Entry[]} */ entries, /** @type {Entry} */ entry) =>
  entries.splice(positionOf(entries, entry), 0, entry);
const holders = (/** @type {Entry[]} */ entries, /** @type {IDBValidKey} */ key) =>
  entries.slice(...bounds(entries, IDBKeyRange.only(key)));

/** @param {Index} index @param {Entry} entry */
function checkUnique(index, entry) {
  const isTaken = (/** @type {Entry} */ { key }) =>
    holders(index.entries, key).some(({ primaryKey }) => compare(primaryKey, entry.primaryKey) !== 0);
  if (index.unique && indexEntries(index, entry).some(isTaken))
    fail("ConstraintError", "A unique index already has this key.");
}

/** @param {Index} index @param {Entry} entry @returns {Entry[]} */
function indexEntries(index, entry) {
  const found = keyAt(entry.value, index.keyPath);
  const keys = (index.multiEntry && Array.isArray(found) ? found : [found]).filter(isKey);
  return keys
    .filter((key, at) => keys.findIndex((other) => compare(key, other) === 0) === at)
    .map((key) => ({ ...entry, key }));
}

/** @param {unknown} value */
function isKey(value) {
  try {
    return compare(value, value) === 0;
  } catch {
    return false;
  }
}
