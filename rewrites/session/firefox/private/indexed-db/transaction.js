// Requests and transactions. Each request is served in a task of its own, so that a transaction commits, as a real one
// does, once its callbacks and their promises have asked for nothing more.

import { active, Emitter, eventOf, later } from "./events.js";
import { aborted, fail, nameList } from "./keys.js";
import { IDBObjectStore } from "./store.js";

/** @typedef {import("./factory.js").Connection} Connection */

export class IDBRequest extends Emitter {
  /** @type {{ result?: unknown, error?: unknown } | undefined} */
  #outcome;
  #source;
  #transaction;

  /** @param {object | null} source @param {IDBTransaction | null} transaction */
  constructor(source, transaction) {
    super(transaction);
    this.#source = source;
    this.#transaction = transaction;
  }

  get source() {
    return this.#source;
  }

  get transaction() {
    return this.#transaction;
  }

  get readyState() {
    return this.#outcome ? "done" : "pending";
  }

  get result() {
    return (this.#outcome ?? fail("InvalidStateError", "The request has not finished.")).result;
  }

  get error() {
    return (this.#outcome ?? fail("InvalidStateError", "The request has not finished.")).error ?? null;
  }

  /** @param {IDBRequest} request @param {{ result?: unknown, error?: unknown } | undefined} outcome */
  static settle(request, outcome, transaction = request.#transaction) {
    request.#outcome = outcome;
    request.#transaction = transaction;
  }
}
Emitter.handle(IDBRequest, ["success", "error"]);

/** What the extension sees of a {@link Transaction}. */
export class IDBTransaction extends Emitter {
  #own;

  /** @param {Transaction} own */
  constructor(own) {
    super(own.connection.handle);
    this.#own = own;
  }

  get db() {
    return this.#own.connection.handle;
  }

  get mode() {
    return this.#own.mode;
  }

  get durability() {
    return this.#own.durability;
  }

  get error() {
    return this.#own.error;
  }

  get objectStoreNames() {
    return nameList(this.#own.storeNames());
  }

  /** @param {unknown} name */
  objectStore(name) {
    if (this.#own.isFinished) fail("InvalidStateError", "The transaction has finished.");
    const store = this.#own.storeNames().includes(String(name)) && this.#own.connection.data.stores.get(String(name));
    if (!store) fail("NotFoundError", `There is no object store named '${name}'.`);
    return this.#own.handleOf(store, () => new IDBObjectStore(this.#own, store));
  }

  abort() {
    if (this.#own.isFinished || this.#own.isCommitting) fail("InvalidStateError", "The transaction has finished.");
    this.#own.abort(null);
  }

  commit() {
    if (!this.#own.isActive()) fail("InvalidStateError", "The transaction is not active.");
    this.#own.isCommitting = true;
  }
}
Emitter.handle(IDBTransaction, ["complete", "abort", "error"]);

export class Transaction {
  /** @type {unknown} */
  error = null;
  isCommitting = false;
  isFinished = false;
  /** @type {import("./records.js").Undo} */
  undo = [];
  /** Resolves, once its last event has been fired, to whether it committed. @type {PromiseWithResolvers<boolean>} */
  ending = Promise.withResolvers();
  /** A change of the schema has no request. @type {{ request?: IDBRequest, work: () => unknown }[]} */
  #pending = [];
  #handles = new Map();
  #names;

  /** @param {Connection} connection @param {string[] | null} names All, if null. @param {string} mode */
  constructor(connection, names, mode, durability = "default") {
    this.connection = connection;
    this.mode = mode;
    this.durability = durability;
    this.#names = names;
    this.handle = new IDBTransaction(this);
    const { transactions } = connection.queues;
    const mustWaitFor = (/** @type {Transaction} */ other) =>
      (mode !== "readonly" || other.mode !== "readonly") && other.storeNames().some((name) => names?.includes(name));
    const earlier = [...transactions].filter(mustWaitFor).map(({ ending }) => ending.promise);
    transactions.add(this);
    active.add(this);
    if (names) Promise.all(earlier).then(() => this.#serveNext());
  }

  storeNames() {
    return this.#names ?? this.connection.storeNames();
  }

  isActive() {
    return active.has(this) && !this.isCommitting && !this.isFinished;
  }

  requireActive() {
    if (!this.isActive()) fail("TransactionInactiveError", "The transaction is not active.");
  }

  /** A store or an index has one handle in each transaction. @template T @param {object} data @param {() => T} make @returns {T} */
  handleOf(data, make) {
    return this.#handles.get(data) ?? this.#handles.set(data, make()).get(data);
  }

  /** @param {object} source @param {() => unknown} work */
  request(source, work, request = new IDBRequest(source, this.handle)) {
    IDBRequest.settle(request, undefined);
    this.#pending.push({ request, work });
    return request;
  }

  /** @param {() => void} work */
  inOrder(work) {
    this.#pending.push({ work });
  }

  /** @param {unknown} error */
  abort(error) {
    this.isFinished = true;
    this.error = error;
    for (const undo of this.undo.reverse()) undo();
    for (const { request } of this.#pending.splice(0)) {
      if (!request) continue;
      later(() => {
        IDBRequest.settle(request, { error: aborted() });
        Emitter.fire(request, eventOf("error"));
      });
    }
    this.#end("abort");
  }

  /**
   * Fires the event that `prepare` gives while the transaction takes requests, and then goes on.
   * @param {() => { target: IDBRequest, event: Event } | undefined} prepare
   */
  step(prepare) {
    /** @type {ReturnType<typeof prepare>} */
    let fired;
    let hasThrown = false;
    const run = () => {
      if (this.isFinished || !(fired = prepare())) return;
      active.add(this);
      hasThrown = Emitter.fire(fired.target, fired.event);
    };
    later(run, () => {
      if (this.isFinished) return;
      if (hasThrown && !this.isCommitting) return this.abort(aborted());
      if (fired?.event.type === "error" && !fired.event.defaultPrevented) return this.abort(fired.target.error);
      if (this.#pending.length > 0) return this.#serveNext();
      this.isCommitting = true;
      this.#end("complete");
    });
  }

  #serveNext() {
    this.step(() => {
      const { request, work } = this.#pending.shift() ?? {};
      try {
        const result = work?.();
        if (request) IDBRequest.settle(request, { result });
      } catch (error) {
        if (request) IDBRequest.settle(request, { error });
        else this.abort(error);
      }
      return request && { target: request, event: eventOf(request.error ? "error" : "success") };
    });
  }

  /** @param {"complete" | "abort"} type */
  #end(type) {
    const run = () => {
      this.isFinished = true;
      this.undo = [];
      this.connection.queues.transactions.delete(this);
      if (this.connection.upgrade === this) this.connection.upgrade = undefined;
      Emitter.fire(this.handle, eventOf(type));
    };
    later(run, () => this.ending.resolve(type === "complete"));
  }
}
