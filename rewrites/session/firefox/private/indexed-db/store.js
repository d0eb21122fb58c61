// Object stores and indexes, as the extension sees them.

import { Cursor, CursorWithValue } from "./cursor.js";
import { bounds, compare, fail, fillIndex, keyAt, put, rangeOf, remove } from "./records.js";
import { nameList } from "./transaction.js";

/** @typedef {import("./transaction.js").Transaction} Transaction */

/** What stores and indexes have in common: reading. */
export class Source {
  #list;
  #transaction;

  /** @param {Transaction} transaction @param {() => import("./records.js").Entry[]} list */
  constructor(transaction, list) {
    this.#transaction = transaction;
    this.#list = list;
  }

  /** @param {any} query */
  get(query) {
    return this.#read(query ?? fail("DataError", "No key was given."), (found) => found[0]?.value, 1);
  }

  /** @param {any} query */
  getKey(query) {
    return this.#read(query ?? fail("DataError", "No key was given."), (found) => found[0]?.primaryKey, 1);
  }

  /** @param {any} [query] @param {number} [count] */
  getAll(query, count) {
    return this.#read(query, (found) => found.map(({ value }) => value), count);
  }

  /** @param {any} [query] @param {number} [count] */
  getAllKeys(query, count) {
    return this.#read(query, (found) => found.map(({ primaryKey }) => primaryKey), count);
  }

  /** @param {any} [query] */
  count(query) {
    return this.#read(query, (found) => found.length);
  }

  /** @param {any} [query] */
  openCursor(query, direction = "next") {
    return new CursorWithValue(this, this.#transaction, this.#list, rangeOf(query), direction).request;
  }

  /** @param {any} [query] */
  openKeyCursor(query, direction = "next") {
    return new Cursor(this, this.#transaction, this.#list, rangeOf(query), direction).request;
  }

  /** @param {any} query @param {(found: import("./records.js").Entry[]) => unknown} pick @param {number} [count] */
  #read(query, pick, count) {
    const range = rangeOf(query);
    return this.#transaction.enqueue(this, () => {
      const [start, end] = bounds(this.#list(), range);
      return this.#transaction.db.view.structuredClone(
        pick(this.#list().slice(start, count ? Math.min(end, start + count) : end)),
      );
    });
  }
}

export class ObjectStore extends Source {
  #store;

  /** @param {Transaction} transaction @param {string} name @param {import("./records.js").Store} store */
  constructor(transaction, name, store) {
    super(transaction, () => store.entries);
    this.#store = store;
    this.transaction = transaction;
    this.name = name;
    this.keyPath = store.keyPath;
    this.autoIncrement = store.autoIncrement;
  }

  get indexNames() {
    return nameList(this.#store.indexes.keys());
  }

  /** @param {any} value @param {any} [key] */
  put(value, key) {
    return this.#write(value, key, true);
  }

  /** @param {any} value @param {any} [key] */
  add(value, key) {
    return this.#write(value, key, false);
  }

  /** @param {any} query */
  delete(query) {
    const range = rangeOf(query ?? fail("DataError", "No key was given."));
    return this.#change(() => remove(this.#store, range));
  }

  clear() {
    return this.#change(() => remove(this.#store));
  }

  /** @param {string} name */
  index(name) {
    const { keyPath, unique, multiEntry } =
      this.#store.indexes.get(name) ?? fail("NotFoundError", `There is no index named '${name}'.`);
    const index = new Index(this.transaction, () => this.#store.indexes.get(name)?.entries ?? []);
    return Object.assign(index, { objectStore: this, name, keyPath, unique, multiEntry });
  }

  /** @param {string} name @param {string | string[]} keyPath */
  createIndex(name, keyPath, { unique = false, multiEntry = false } = {}) {
    if (this.transaction.mode !== "versionchange") fail("InvalidStateError", "Indexes are created during an upgrade.");
    if (this.#store.indexes.has(name)) fail("ConstraintError", `An index named '${name}' already exists.`);
    const index = { keyPath, unique, multiEntry, entries: [] };
    this.#store.indexes.set(name, index);
    try {
      fillIndex(this.#store, index);
    } catch (error) {
      this.transaction.enqueue(this, () => {
        throw error;
      });
    }
    return this.index(name);
  }

  /** @param {string} name */
  deleteIndex(name) {
    if (this.transaction.mode !== "versionchange") fail("InvalidStateError", "Indexes are deleted during an upgrade.");
    if (!this.#store.indexes.delete(name)) fail("NotFoundError", `There is no index named '${name}'.`);
  }

  /** @param {any} value @param {any} givenKey @param {boolean} mayReplace */
  #write(value, givenKey, mayReplace) {
    this.#checkWritable();
    if (this.keyPath !== null && givenKey !== undefined) fail("DataError", "The store takes its keys from the values.");
    const copy = structuredClone(value);
    const key = structuredClone(this.keyPath === null ? givenKey : keyAt(copy, this.keyPath));
    if (key !== undefined || !this.autoIncrement) compare(key, key);
    return this.#change(() => this.transaction.db.view.structuredClone(put(this.#store, copy, key, mayReplace)));
  }

  /** @param {() => unknown} work */
  #change(work) {
    this.#checkWritable();
    return this.transaction.enqueue(this, work);
  }

  #checkWritable() {
    if (this.transaction.mode === "readonly") fail("ReadOnlyError", "The transaction is read-only.");
  }
}

export class Index extends Source {}
