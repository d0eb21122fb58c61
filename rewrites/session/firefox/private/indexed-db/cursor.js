// A cursor remembers the entry that it is on, and not its place in the list, which writes may shift.

import { bounds, compare, fail, search } from "./records.js";

/** @typedef {import("./records.js").Entry} Entry */

export class Cursor {
  /** @type {any} */
  key;
  /** @type {any} */
  primaryKey;
  /** @type {Entry | undefined} */
  #entry;
  #transaction;
  #list;
  #range;

  /**
   * @param {any} source
   * @param {import("./transaction.js").Transaction} transaction
   * @param {() => Entry[]} list
   * @param {IDBKeyRange | undefined} range
   * @param {string} direction
   */
  constructor(source, transaction, list, range, direction) {
    this.source = source;
    this.direction = direction;
    this.#transaction = transaction;
    this.#list = list;
    this.#range = range;
    this.request = transaction.enqueue(source, () => this.#move(1));
  }

  /** @param {IDBValidKey} [key] */
  continue(key) {
    this.#ask(1, key === undefined ? undefined : { key });
  }

  /** @param {IDBValidKey} key @param {IDBValidKey} primaryKey */
  continuePrimaryKey(key, primaryKey) {
    this.#ask(1, { key, primaryKey });
  }

  /** @param {number} count */
  advance(count) {
    this.#ask(count);
  }

  /** @param {unknown} value */
  update(value) {
    const store = this.source.objectStore ?? this.source;
    return store.put(value, store.keyPath === null ? this.primaryKey : undefined);
  }

  delete() {
    return (this.source.objectStore ?? this.source).delete(this.primaryKey);
  }

  /** @param {number} steps @param {Partial<Entry>} [target] */
  #ask(steps, target) {
    if (!this.#entry || this.request.readyState === "pending")
      fail("InvalidStateError", "The cursor is moving, or past its end.");
    if (target && this.#ahead(this.#entry, target) >= 0) fail("DataError", "The key is not ahead of the cursor.");
    this.#transaction.enqueue(this.source, () => this.#move(steps, target), this.request);
  }

  /**
   * Positive if `entry` comes after `mark` in this cursor's direction.
   * @param {Entry} entry
   * @param {Partial<Entry>} mark
   */
  #ahead(entry, { key, primaryKey }) {
    const byKeyAlone = primaryKey === undefined || this.direction.endsWith("unique");
    const order = compare(entry.key, key) || (byKeyAlone ? 0 : compare(entry.primaryKey, primaryKey));
    return this.direction.startsWith("prev") ? -order : order;
  }

  /** @param {number} steps @param {Partial<Entry>} [target] */
  #move(steps, target) {
    const entries = this.#list();
    const [start, end] = bounds(entries, this.#range);
    const isReached = (/** @type {Entry} */ entry) =>
      target ? this.#ahead(entry, target) >= 0 : !this.#entry || this.#ahead(entry, this.#entry) > 0;
    for (let step = 0; step < steps; step++) {
      const at = this.direction.startsWith("prev")
        ? Math.min(end, search(entries, isReached)) - 1
        : Math.max(
            start,
            search(entries, (entry) => !isReached(entry)),
          );
      this.#entry = at >= start && at < end ? entries[at] : undefined;
      if (!this.#entry) return null;
      // Even backwards, a key is represented by its first entry.
      if (this.direction === "prevunique")
        this.#entry = entries[search(entries, ({ key }) => compare(key, entries[at].key) < 0)];
    }
    const { key, primaryKey, value } = /** @type {Entry} */ (this.#entry);
    return Object.assign(
      this,
      this.#transaction.db.view.structuredClone({ key, primaryKey, ...(this instanceof CursorWithValue && { value }) }),
    );
  }
}

export class CursorWithValue extends Cursor {}
