// Object stores and indexes, as the extension sees them.

import { IDBCursor, IDBCursorWithValue } from "./cursor.js";
import { active } from "./events.js";
import { ABSENT, canTakeKey, checkKeyPath, compare, fail, IDBKeyRange, isKey, keyOf, keyPathOf } from "./keys.js";
import { nameList, oneOf, rangeOf, structuredClone, valueAt, wholeNumber } from "./keys.js";
import { assign, bounds, fillIndex, putRecord, removeRecords } from "./records.js";

/** @typedef {import("./records.js").Entry} Entry */
/** @typedef {import("./records.js").Index} Index */
/** @typedef {import("./records.js").Store} Store */
/** @typedef {import("./transaction.js").Transaction} Transaction */

const DIRECTIONS = ["next", "nextunique", "prev", "prevunique"];
/** What the upgrade that is under way has made. Its names are not put back if it aborts. @type {WeakMap<object, Transaction>} */
export const makers = new WeakMap();

/** A store, or an index of one, within a transaction. */
export class Place {
  /** @param {Transaction} transaction @param {Store} store @param {Index} [index] */
  constructor(transaction, store, index) {
    this.transaction = transaction;
    this.store = store;
    this.index = index;
  }

  entries() {
    return (this.index ?? this.store).entries;
  }

  isDeleted() {
    const { transaction, store, index } = this;
    return transaction.connection.data.stores.get(store.name) !== store || (index && store.indexes.get(index.name) !== index);
  }

  requireExisting() {
    if (this.isDeleted()) fail("InvalidStateError", "The object store or index has been deleted.");
  }

  requireReadable() {
    this.requireExisting();
    this.transaction.requireActive();
  }

  requireWritable() {
    this.requireReadable();
    if (this.transaction.mode === "readonly") fail("ReadOnlyError", "The transaction is read-only.");
  }

  requireUpgrade() {
    if (this.transaction.mode !== "versionchange") fail("InvalidStateError", "The schema changes only in an upgrade.");
    this.requireReadable();
  }

  /** The value's getters run meanwhile, and must find the transaction closed to them. @param {unknown} value */
  copyOf(value) {
    active.delete(this.transaction);
    try {
      return structuredClone(value);
    } finally {
      active.add(this.transaction);
    }
  }

  /** @template {Store | Index} T @param {Map<string, T>} siblings @param {T} data @param {string} name */
  rename(siblings, data, name) {
    this.requireUpgrade();
    if (name === data.name) return;
    if (siblings.has(name)) fail("ConstraintError", `The name '${name}' is taken.`);
    const old = data.name;
    siblings.delete(old);
    siblings.set((data.name = name), data);
    this.transaction.undo.push(() => {
      siblings.delete(name);
      siblings.set(old, data);
      if (makers.get(data) !== this.transaction) data.name = old;
    });
  }
}

/** What stores and indexes have in common: reading. */
class Source {
  #place;

  /** @param {Place} place */
  constructor(place) {
    this.#place = place;
  }

  /** @param {unknown} query */
  get(query) {
    return this.#first([...arguments], query, ({ value }) => value);
  }

  /** @param {unknown} query */
  getKey(query) {
    return this.#first([...arguments], query, ({ primaryKey }) => primaryKey);
  }

  /** @param {unknown} [query] @param {number} [count] */
  getAll(query, count) {
    return this.#all(query, count, ({ value }) => structuredClone(value));
  }

  /** @param {unknown} [query] @param {number} [count] */
  getAllKeys(query, count) {
    return this.#all(query, count, ({ primaryKey }) => keyOf(primaryKey));
  }

  /** @param {object} [options] */
  getAllRecords(options) {
    return this.#all({ ...options }, undefined, (entry) => new IDBRecord(structuredClone(entry)));
  }

  /** @param {unknown} [query] */
  count(query) {
    this.#place.requireReadable();
    const range = rangeOf(query);
    return this.#place.transaction.request(this, () => {
      const [start, end] = bounds(this.#place.entries(), range);
      return end - start;
    });
  }

  /** @param {unknown} [query] */
  openCursor(query, direction = "next") {
    return this.#open(IDBCursorWithValue, query, direction);
  }

  /** @param {unknown} [query] */
  openKeyCursor(query, direction = "next") {
    return this.#open(IDBCursor, query, direction);
  }

  /** @param {typeof IDBCursor} Kind @param {unknown} query @param {unknown} given */
  #open(Kind, query, given) {
    const direction = oneOf(given, DIRECTIONS);
    this.#place.requireReadable();
    return new Kind(this, this.#place, rangeOf(query), direction).request;
  }

  /** @param {unknown[]} given @param {unknown} query @param {(entry: Entry) => unknown} pick */
  #first(given, query, pick) {
    if (given.length === 0) throw new TypeError("A key or a range is needed.");
    this.#place.requireReadable();
    const range = rangeOf(query, false);
    return this.#place.transaction.request(this, () => {
      const [start, end] = bounds(this.#place.entries(), range);
      return start < end ? structuredClone(pick(this.#place.entries()[start])) : undefined;
    });
  }

  /** @param {any} given A query, or options. @param {unknown} count @param {(entry: Entry) => unknown} pick */
  #all(given, count, pick) {
    const mayBeKey = given instanceof IDBKeyRange || given instanceof Date || given instanceof ArrayBuffer;
    const isOptions = Object(given) === given && !mayBeKey && !Array.isArray(given) && !ArrayBuffer.isView(given);
    const options = isOptions && !isKey(given) ? given : { query: given, count };
    const limit = options.count === undefined ? 0 : wholeNumber(options.count);
    const direction = oneOf(options.direction ?? "next", DIRECTIONS);
    this.#place.requireReadable();
    const range = rangeOf(options.query);
    return this.#place.transaction.request(this, () => {
      let found = this.#place.entries().slice(...bounds(this.#place.entries(), range));
      if (direction.endsWith("unique")) found = found.filter(({ key }, at, all) => at === 0 || compare(key, all[at - 1].key));
      if (direction.startsWith("prev")) found.reverse();
      return found.slice(0, limit || undefined).map(pick);
    });
  }
}

export class IDBRecord {
  #entry;

  /** @param {Entry} entry */
  constructor(entry) {
    this.#entry = entry;
  }

  get key() {
    return this.#entry.key;
  }

  get primaryKey() {
    return this.#entry.primaryKey;
  }

  get value() {
    return this.#entry.value;
  }
}

export class IDBObjectStore extends Source {
  #place;
  #keyPath;

  /** @param {Transaction} transaction @param {Store} store */
  constructor(transaction, store) {
    const place = new Place(transaction, store);
    super(place);
    this.#place = place;
    this.#keyPath = structuredClone(store.keyPath);
  }

  get name() {
    return this.#place.store.name;
  }

  set name(name) {
    this.#place.rename(this.#place.transaction.connection.data.stores, this.#place.store, String(name));
  }

  get keyPath() {
    return this.#keyPath;
  }

  get autoIncrement() {
    return this.#place.store.autoIncrement;
  }

  get transaction() {
    return this.#place.transaction.handle;
  }

  get indexNames() {
    return nameList(this.#place.isDeleted() ? [] : this.#place.store.indexes.keys());
  }

  /** @param {unknown} value @param {unknown} [key] */
  put(value, key) {
    return this.#write(value, key, true);
  }

  /** @param {unknown} value @param {unknown} [key] */
  add(value, key) {
    return this.#write(value, key, false);
  }

  /** @param {unknown} query */
  delete(query) {
    this.#place.requireWritable();
    return this.#remove(rangeOf(query, false));
  }

  clear() {
    this.#place.requireWritable();
    return this.#remove(undefined);
  }

  /** @param {unknown} name */
  index(name) {
    const { transaction, store } = this.#place;
    this.#place.requireExisting();
    if (transaction.isFinished) fail("InvalidStateError", "The transaction has finished.");
    const index = store.indexes.get(String(name)) ?? fail("NotFoundError", `There is no index named '${name}'.`);
    return transaction.handleOf(index, () => new IDBIndex(this, new Place(transaction, store, index), index));
  }

  /** @param {unknown} givenName @param {unknown} givenPath @param {IDBIndexParameters} [options] */
  createIndex(givenName, givenPath, options) {
    const { transaction, store } = this.#place;
    const [name, keyPath] = [String(givenName), keyPathOf(givenPath)];
    this.#place.requireUpgrade();
    if (store.indexes.has(name)) fail("ConstraintError", `An index named '${name}' already exists.`);
    checkKeyPath(keyPath);
    if (options?.multiEntry && Array.isArray(keyPath)) fail("InvalidAccessError", "A multi-entry index has one path.");
    const index = { name, keyPath, unique: Boolean(options?.unique), multiEntry: Boolean(options?.multiEntry), entries: [] };
    makers.set(index, transaction);
    store.indexes.set(name, index);
    transaction.undo.push(() => store.indexes.delete(name));
    transaction.inOrder(() => {
      fillIndex(store, index);
      assign(store, { maintained: [...store.maintained, index] }, transaction.undo);
    });
    return this.index(name);
  }

  /** @param {unknown} givenName */
  deleteIndex(givenName) {
    const { transaction, store } = this.#place;
    const name = String(givenName);
    this.#place.requireUpgrade();
    const index = store.indexes.get(name) ?? fail("NotFoundError", `There is no index named '${name}'.`);
    store.indexes.delete(name);
    transaction.undo.push(() => store.indexes.set(name, index));
    transaction.inOrder(() => assign(store, { maintained: store.maintained.filter((it) => it !== index) }, transaction.undo));
  }

  /** @param {IDBKeyRange | undefined} range */
  #remove(range) {
    const { transaction, store } = this.#place;
    return transaction.request(this, () => void removeRecords(store, range, transaction.undo));
  }

  /** @param {unknown} value @param {unknown} givenKey @param {boolean} mayReplace */
  #write(value, givenKey, mayReplace) {
    const { transaction, store } = this.#place;
    this.#place.requireWritable();
    if (store.keyPath !== null && givenKey !== undefined) fail("DataError", "The store takes its keys from the values.");
    let key = store.keyPath === null && (givenKey !== undefined || !store.autoIncrement) ? keyOf(givenKey) : undefined;
    const copy = this.#place.copyOf(value);
    transaction.requireActive();
    if (store.keyPath !== null) {
      const found = valueAt(copy, store.keyPath);
      if (found !== ABSENT) key = keyOf(found);
      else if (!store.autoIncrement || !canTakeKey(copy, String(store.keyPath))) fail("DataError", "The value has no key.");
    }
    return transaction.request(this, () => keyOf(putRecord(store, copy, key, mayReplace, transaction.undo)));
  }
}

export class IDBIndex extends Source {
  #objectStore;
  #place;
  #index;
  #keyPath;

  /** @param {IDBObjectStore} objectStore @param {Place} place @param {Index} index */
  constructor(objectStore, place, index) {
    super(place);
    this.#objectStore = objectStore;
    this.#place = place;
    this.#index = index;
    this.#keyPath = structuredClone(index.keyPath);
  }

  get name() {
    return this.#index.name;
  }

  set name(name) {
    this.#place.rename(this.#place.store.indexes, this.#index, String(name));
  }

  get objectStore() {
    return this.#objectStore;
  }

  get keyPath() {
    return this.#keyPath;
  }

  get unique() {
    return this.#index.unique;
  }

  get multiEntry() {
    return this.#index.multiEntry;
  }
}
