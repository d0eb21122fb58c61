// The data of an in-memory database: plain sorted lists, which can be cloned. Each change notes how to undo it.

import { ABSENT, compare, fail, IDBKeyRange, injectKey, isKey, keyOf, valueAt } from "./keys.js";

/** @typedef {import("./keys.js").KeyPath} KeyPath */
/** @typedef {{ key: IDBValidKey, primaryKey: IDBValidKey, value: any }} Entry */
/** @typedef {{ name: string, keyPath: KeyPath, unique: boolean, multiEntry: boolean, entries: Entry[] }} Index */
/**
 * @typedef {object} Store
 * @property {string} name
 * @property {KeyPath | null} keyPath
 * @property {boolean} autoIncrement
 * @property {number} nextKey
 * @property {Entry[]} entries
 * @property {Map<string, Index>} indexes
 * @property {Index[]} maintained Those that writes go to. An upgrade changes them in the order of its requests.
 */
/** @typedef {{ version: number, stores: Map<string, Store> }} Database */
/** @typedef {(() => void)[]} Undo */

const LAST_GENERATED_KEY = 2 ** 53;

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

/** @template {object} T @param {T} owner @param {Partial<T>} fields @param {Undo} undo */
export function assign(owner, fields, undo) {
  const before = Object.fromEntries(Object.keys(fields).map((name) => [name, Reflect.get(owner, name)]));
  undo.push(() => Object.assign(owner, before));
  Object.assign(owner, fields);
}

/** @param {Store} store @param {any} value @param {IDBValidKey | undefined} givenKey @param {boolean} mayReplace @param {Undo} undo */
export function putRecord(store, value, givenKey, mayReplace, undo) {
  const key = givenKey ?? store.nextKey;
  if (givenKey === undefined) {
    if (store.nextKey > LAST_GENERATED_KEY) fail("ConstraintError", "The key generator has no more keys.");
    if (typeof store.keyPath === "string") injectKey(value, store.keyPath, store.nextKey);
  }
  const entry = { key, primaryKey: key, value };
  if (!mayReplace && holders(store.entries, key).length > 0) fail("ConstraintError", "The key is already in use.");
  for (const index of store.maintained) checkUnique(index, entry);
  if (store.autoIncrement && typeof key === "number" && key >= store.nextKey) {
    assign(store, { nextKey: key < LAST_GENERATED_KEY ? Math.floor(key) + 1 : Infinity }, undo);
  }
  removeRecords(store, IDBKeyRange.only(key), undo);
  insert(store.entries, entry, undo);
  for (const index of store.maintained) {
    for (const indexed of indexEntries(index, entry)) insert(index.entries, indexed, undo);
  }
  return key;
}

/** @param {Store} store @param {IDBKeyRange | undefined} range @param {Undo} undo */
export function removeRecords(store, range, undo) {
  if (!range) return [store, ...store.maintained].forEach((list) => assign(list, { entries: [] }, undo));
  for (const entry of store.entries.slice(...bounds(store.entries, range)).reverse()) {
    takeOut(store.entries, entry, undo);
    for (const index of store.maintained) {
      for (const indexed of indexEntries(index, entry)) takeOut(index.entries, indexed, undo);
    }
  }
}

/** @param {Store} store @param {Index} index */
export function fillIndex(store, index) {
  index.entries = store.entries.flatMap((entry) => indexEntries(index, entry)).sort(order);
  for (const entry of store.entries) checkUnique(index, entry);
}

const order = (/** @type {Entry} */ a, /** @type {Entry} */ b) =>
  compare(a.key, b.key) || compare(a.primaryKey, b.primaryKey);
const positionOf = (/** @type {Entry[]} */ entries, /** @type {Entry} */ entry) =>
  search(entries, (other) => order(other, entry) < 0);
const holders = (/** @type {Entry[]} */ entries, /** @type {IDBValidKey} */ key) =>
  entries.slice(...bounds(entries, IDBKeyRange.only(key)));

/** @param {Entry[]} entries @param {Entry} entry @param {Undo} undo */
function insert(entries, entry, undo) {
  const at = positionOf(entries, entry);
  entries.splice(at, 0, entry);
  undo.push(() => entries.splice(at, 1));
}

/** @param {Entry[]} entries @param {Entry} entry @param {Undo} undo */
function takeOut(entries, entry, undo) {
  const at = positionOf(entries, entry);
  const [removed] = entries.splice(at, 1);
  undo.push(() => entries.splice(at, 0, removed));
}

/** @param {Index} index @param {Entry} entry */
function checkUnique(index, entry) {
  const isTaken = (/** @type {Entry} */ { key }) =>
    holders(index.entries, key).some(({ primaryKey }) => compare(primaryKey, entry.primaryKey) !== 0);
  if (index.unique && indexEntries(index, entry).some(isTaken))
    fail("ConstraintError", "A unique index already has this key.");
}

/** @param {Index} index @param {Entry} entry @returns {Entry[]} */
function indexEntries(index, entry) {
  const found = valueAt(entry.value, index.keyPath);
  if (found === ABSENT) return [];
  const keys = (index.multiEntry && Array.isArray(found) ? found : [found]).filter(isKey).map(keyOf).sort(compare);
  return keys.filter((key, at) => at === 0 || compare(key, keys[at - 1]) !== 0).map((key) => ({ ...entry, key }));
}
