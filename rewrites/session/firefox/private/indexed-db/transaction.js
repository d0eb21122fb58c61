// Requests and transactions. Transactions run one after another, and each request in a task of its own, so that a
// transaction commits, as a real one does, once its callbacks and their promises have asked for nothing more.

import { copyOf, fail } from "./records.js";
import { ObjectStore } from "./store.js";

// Named through `window`, since the extension may have globals of the same names.
const { Event, EventTarget } = window;

/** An event target with `on…` handlers, whose error and abort events bubble. */
export class Emitter extends EventTarget {
  /** @param {string[]} types @param {Emitter} [parent] */
  constructor(types, parent) {
    super();
    this.parent = parent;
    const handlers = /** @type {any} */ (this);
    for (const type of types) {
      handlers[`on${type}`] = null;
      this.addEventListener(type, (event) => handlers[`on${type}`]?.(event));
    }
  }

  /** @param {string} type @param {object} [fields] @returns {boolean} Whether nobody prevented the default. */
  emit(type, fields) {
    const event = Object.assign(new Event(type, { cancelable: true }), fields);
    let bubbles = type === "error" || type === "abort";
    Object.defineProperties(event, { target: { value: this }, stopPropagation: { value: () => (bubbles = false) } });
    this.dispatchEvent(event);
    for (let target = this.parent; target && bubbles; target = target.parent) target.dispatchEvent(event);
    return !event.defaultPrevented;
  }
}

export class Request extends Emitter {
  readyState = "pending";
  /** @type {any} */
  result;
  /** @type {unknown} */
  error = null;

  /** @param {object | null} source @param {Transaction | null} transaction */
  constructor(source, transaction) {
    super(["success", "error", "upgradeneeded", "blocked"], transaction ?? undefined);
    this.source = source;
    this.transaction = transaction;
  }

  /** @param {unknown} result @param {unknown} [error] @param {object} [fields] */
  finish(result, error = null, fields = undefined) {
    Object.assign(this, { readyState: "done", result, error });
    return this.emit(error ? "error" : "success", fields);
  }
}

export class Transaction extends Emitter {
  /** @type {unknown} */
  error = null;
  durability = "default";
  isFinished = false;
  #isAborted = false;
  /** @type {{ request: Request, work: () => unknown }[]} */
  #pending = [];
  /** @type {Map<unknown, ObjectStore>} */
  #handles = new Map();
  #names;

  /** @param {import("./factory.js").Connection} db @param {string[] | null} names All, if null. @param {string} mode */
  constructor(db, names, mode) {
    super(["complete", "abort", "error"], db);
    this.db = db;
    this.mode = mode;
    this.#names = names;
  }

  get objectStoreNames() {
    return nameList(this.#names ?? this.db.data.stores.keys());
  }

  /** @param {string} name */
  objectStore(name) {
    if (this.isFinished) fail("InvalidStateError", "The transaction has finished.");
    const store = this.db.data.stores.get(name);
    if (!store || !this.objectStoreNames.includes(name))
      fail("NotFoundError", `There is no object store named '${name}'.`);
    return (
      this.#handles.get(store) ??
      /** @type {ObjectStore} */ (this.#handles.set(store, new ObjectStore(this, name, store)).get(store))
    );
  }

  abort() {
    if (this.isFinished) fail("InvalidStateError", "The transaction has finished.");
    this.#isAborted = this.isFinished = true;
  }

  commit() {
    this.isFinished = true;
  }

  /** @param {object | null} source @param {() => unknown} work */
  enqueue(source, work, request = new Request(source, this)) {
    if (this.isFinished) fail("TransactionInactiveError", "The transaction has finished.");
    request.readyState = "pending";
    this.#pending.push({ request, work });
    return request;
  }

  /**
   * @param {() => void} [begin] Runs first, and is rolled back with the rest.
   * @returns {Promise<boolean>} Whether it committed.
   */
  async run(begin) {
    const { data, nextTask } = this.db;
    const before = { version: data.version, stores: new Map(data.stores) };
    const written =
      this.mode === "readonly" ? [] : this.objectStoreNames.flatMap((name) => data.stores.get(name) ?? []);
    const copies = written.map(copyOf);
    begin?.();
    for (await nextTask(); this.#pending.length > 0 && !this.#isAborted; await nextTask()) await this.#serve();
    this.isFinished = true;
    if (this.#isAborted) {
      Object.assign(data, before);
      written.forEach((store, at) => Object.assign(store, copies[at]));
      for (const { request } of this.#pending)
        request.finish(undefined, new DOMException("The transaction was aborted.", "AbortError"));
    }
    this.emit(this.#isAborted ? "abort" : "complete");
    return !this.#isAborted;
  }

  async #serve() {
    const [{ request, work }] = this.#pending.splice(0, 1);
    let result;
    try {
      result = work();
    } catch (error) {
      if (!request.finish(undefined, error)) return;
      // Whoever awaits the request hears of the error before the transaction ends.
      await this.db.nextTask();
      if (!this.#isAborted) [this.error, this.#isAborted, this.isFinished] = [error, true, true];
      return;
    }
    request.finish(result);
  }
}

/** Stands in for a DOMStringList. @param {Iterable<string>} names */
export function nameList(names) {
  const list = [...names].sort();
  return Object.defineProperties(list, {
    contains: { value: (/** @type {string} */ name) => list.includes(name) },
    item: { value: (/** @type {number} */ at) => list[at] ?? null },
  });
}
