// A cursor remembers the entry that it is on, and not its place in the list, which writes may shift.

import { ABSENT, compare, fail, IDBKeyRange, keyOf, structuredClone, valueAt, wholeNumber } from "./keys.js";
import { bounds, putRecord, removeRecords, search } from "./records.js";

/** @typedef {import("./records.js").Entry} Entry */

/** What each cursor shows of its entry, as copies. @type {WeakMap<IDBCursor, Partial<Entry>>} */
const shown = new WeakMap();

export class IDBCursor {
  /** @type {Entry | undefined} */
  #entry;
  #isOnEntry = false;
  #source;
  #place;
  #range;
  #direction;
  #request;

  /** @param {object} source @param {import("./store.js").Place} place @param {IDBKeyRange | undefined} range @param {string} direction */
  constructor(source, place, range, direction) {
    this.#source = source;
    this.#place = place;
    this.#range = range;
    this.#direction = direction;
    this.#request = place.transaction.request(source, () => this.#move(1));
  }

  get source() {
    return this.#source;
  }

  get direction() {
    return this.#direction;
  }

  get request() {
    return this.#request;
  }

  get key() {
    return shown.get(this)?.key;
  }

  get primaryKey() {
    return shown.get(this)?.primaryKey;
  }

  /** @param {unknown} [key] */
  continue(key) {
    this.#requireUsable();
    this.#requireEntry();
    this.#ask(1, key === undefined ? undefined : { key: keyOf(key) });
  }

  /** @param {unknown} key @param {unknown} primaryKey */
  continuePrimaryKey(key, primaryKey) {
    this.#requireUsable();
    if (!this.#place.index || this.#direction.endsWith("unique")) {
      fail("InvalidAccessError", "Only a cursor over all entries of an index has primary keys to go to.");
    }
    this.#requireEntry();
    this.#ask(1, { key: keyOf(key), primaryKey: keyOf(primaryKey) });
  }

  /** @param {unknown} count */
  advance(count) {
    const steps = wholeNumber(count);
    if (steps === 0) throw new TypeError("The count must not be zero.");
    this.#requireUsable();
    this.#requireEntry();
    this.#ask(steps);
  }

  /** @param {unknown} value */
  update(value) {
    if (arguments.length === 0) throw new TypeError("A value is needed.");
    const { transaction, store } = this.#place;
    const { primaryKey } = this.#requireWritable();
    const copy = this.#place.copyOf(value);
    transaction.requireActive();
    const key = store.keyPath === null ? primaryKey : valueAt(copy, store.keyPath);
    if (key === ABSENT || compare(key, primaryKey) !== 0) fail("DataError", "The value has another key than the entry.");
    return transaction.request(this, () => keyOf(putRecord(store, copy, primaryKey, true, transaction.undo)));
  }

  delete() {
    const { transaction, store } = this.#place;
    const range = IDBKeyRange.only(this.#requireWritable().primaryKey);
    return transaction.request(this, () => void removeRecords(store, range, transaction.undo));
  }

  #requireUsable() {
    this.#place.transaction.requireActive();
    this.#place.requireExisting();
  }

  #requireEntry() {
    return (this.#isOnEntry && this.#entry) || fail("InvalidStateError", "The cursor is moving, or past its end.");
  }

  #requireWritable() {
    this.#place.transaction.requireActive();
    this.#place.requireWritable();
    if (!(this instanceof IDBCursorWithValue)) fail("InvalidStateError", "The cursor has no values.");
    return this.#requireEntry();
  }

  /** @param {number} steps @param {Partial<Entry>} [target] */
  #ask(steps, target) {
    if (target && this.#ahead(this.#requireEntry(), target) >= 0) fail("DataError", "The key is not ahead of the cursor.");
    this.#isOnEntry = false;
    this.#place.transaction.request(this.#source, () => this.#move(steps, target), this.#request);
  }

  /**
   * Positive if `entry` comes after `mark` in this cursor's direction.
   * @param {Entry} entry
   * @param {Partial<Entry>} mark
   */
  #ahead(entry, { key, primaryKey }) {
    const byKeyAlone = primaryKey === undefined || this.#direction.endsWith("unique");
    const order = compare(entry.key, key) || (byKeyAlone ? 0 : compare(entry.primaryKey, primaryKey));
    return this.#direction.startsWith("prev") ? -order : order;
  }

  /** @param {number} steps @param {Partial<Entry>} [target] */
  #move(steps, target) {
    const entries = this.#place.entries();
    const [start, end] = bounds(entries, this.#range);
    const isReached = (/** @type {Entry} */ entry) =>
      target ? this.#ahead(entry, target) >= 0 : !this.#entry || this.#ahead(entry, this.#entry) > 0;
    shown.delete(this);
    for (let step = 0; step < steps; step++) {
      const at = this.#direction.startsWith("prev")
        ? Math.min(end, search(entries, isReached)) - 1
        : Math.max(start, search(entries, (entry) => !isReached(entry)));
      this.#entry = at >= start && at < end ? entries[at] : undefined;
      if (!this.#entry) return null;
      // Even backwards, a key is represented by its first entry.
      if (this.#direction === "prevunique")
        this.#entry = entries[search(entries, ({ key }) => compare(key, entries[at].key) < 0)];
    }
    const { key, primaryKey, value } = /** @type {Entry} */ (this.#entry);
    const copy = this instanceof IDBCursorWithValue ? structuredClone(value) : undefined;
    shown.set(this, { key: keyOf(key), primaryKey: keyOf(primaryKey), value: copy });
    this.#isOnEntry = true;
    return this;
  }
}

export class IDBCursorWithValue extends IDBCursor {
  get value() {
    return shown.get(this)?.value;
  }
}
