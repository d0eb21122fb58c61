// IndexedDB for the private instance. A database is copied from the normal side when it is first opened, and from
// then on lives in memory.

import { IDBCursor, IDBCursorWithValue } from "./cursor.js";
import { channel, Emitter, eventOf, later } from "./events.js";
import { aborted, checkKeyPath, fail, keyPathOf, nameList, oneOf, realFactory, wholeNumber } from "./keys.js";
import { copyNormalDatabase } from "./normal-copy.js";
import { assign } from "./records.js";
import { IDBIndex, IDBObjectStore, IDBRecord, makers } from "./store.js";
import { IDBRequest, IDBTransaction, Transaction } from "./transaction.js";

/** @typedef {import("./records.js").Database} Database */
/** @typedef {{ connections: Set<Connection>, transactions: Set<Transaction>, inTurn: (job: () => any) => Promise<any> }} Queues */

const { IDBVersionChangeEvent } = window;

class IDBOpenDBRequest extends IDBRequest {}
Emitter.handle(IDBOpenDBRequest, ["upgradeneeded", "blocked"]);

/** What the extension sees of a {@link Connection}. */
class IDBDatabase extends Emitter {
  #own;

  /** @param {Connection} own */
  constructor(own) {
    super();
    this.#own = own;
  }

  get name() {
    return this.#own.name;
  }

  get version() {
    return this.#own.version;
  }

  get objectStoreNames() {
    return nameList(this.#own.storeNames());
  }

  /** @param {unknown} storeNames @param {unknown} [givenMode] @param {IDBTransactionOptions} [options] */
  transaction(storeNames, givenMode = "readonly", options = undefined) {
    const names = [...new Set([keyPathOf(storeNames)].flat())];
    const mode = oneOf(givenMode, ["readonly", "readwrite", "versionchange"]);
    const durability = oneOf(options?.durability ?? "default", ["default", "strict", "relaxed"]);
    if (this.#own.upgrade || this.#own.isClosing) fail("InvalidStateError", "The connection is upgrading or closed.");
    if (!names.every((name) => this.#own.data.stores.has(name))) fail("NotFoundError", "There is no such object store.");
    if (names.length === 0) fail("InvalidAccessError", "A transaction needs an object store.");
    if (mode === "versionchange") throw new TypeError("Only opening a database starts an upgrade.");
    return new Transaction(this.#own, names, mode, durability).handle;
  }

  /** @param {unknown} givenName @param {IDBObjectStoreParameters} [options] */
  createObjectStore(givenName, options) {
    const [name, autoIncrement] = [String(givenName), Boolean(options?.autoIncrement)];
    const keyPath = options?.keyPath == null ? null : keyPathOf(options.keyPath);
    const [upgrade, { stores }] = [this.#requireUpgrade(), this.#own.data];
    if (keyPath !== null) checkKeyPath(keyPath);
    if (stores.has(name)) fail("ConstraintError", `An object store named '${name}' already exists.`);
    if (autoIncrement && (keyPath === "" || Array.isArray(keyPath))) {
      fail("InvalidAccessError", "A generated key needs one place in the value.");
    }
    const store = { name, keyPath, autoIncrement, nextKey: 1, entries: [], indexes: new Map(), maintained: [] };
    makers.set(store, upgrade);
    stores.set(name, store);
    upgrade.undo.push(() => stores.delete(name));
    return upgrade.handle.objectStore(name);
  }

  /** @param {unknown} givenName */
  deleteObjectStore(givenName) {
    const [name, upgrade, { stores }] = [String(givenName), this.#requireUpgrade(), this.#own.data];
    const store = stores.get(name) ?? fail("NotFoundError", `There is no object store named '${name}'.`);
    stores.delete(name);
    upgrade.undo.push(() => stores.set(name, store));
  }

  close() {
    this.#own.close();
  }

  #requireUpgrade() {
    const upgrade = this.#own.upgrade ?? fail("InvalidStateError", "The schema changes only in an upgrade.");
    upgrade.requireActive();
    return upgrade;
  }
}
Emitter.handle(IDBDatabase, ["abort", "close", "error", "versionchange"]);

export class Connection {
  /** @type {Transaction | undefined} */
  upgrade;
  isClosing = false;
  /** @type {PromiseWithResolvers<void>} */
  closing = Promise.withResolvers();
  /** As they were when it closed. @type {string[] | undefined} */
  #lastNames;

  /** @param {string} name @param {Database} data @param {Queues} queues */
  constructor(name, data, queues) {
    this.name = name;
    this.data = data;
    this.version = data.version;
    this.queues = queues;
    this.handle = new IDBDatabase(this);
    queues.connections.add(this);
  }

  storeNames() {
    return this.#lastNames ?? [...this.data.stores.keys()];
  }

  async close() {
    this.isClosing = true;
    const running = [...this.queues.transactions].filter(({ connection }) => connection === this);
    await Promise.all(running.map(({ ending }) => ending.promise));
    this.#lastNames = this.storeNames();
    this.queues.connections.delete(this);
    this.closing.resolve();
  }
}

/**
 * Returns the globals that stand in for the browser's.
 * @param {Map<string, Database | null>} databases `null` marks one that is deleted or absent.
 * @param {AbortSignal} signal
 */
export function createIndexedDb(databases, signal) {
  /** @type {Map<string, Queues>} */
  const queuesByName = new Map();
  signal.addEventListener("abort", () => channel.port1.close());
  /** Resolves at the end of a new task in which `run` has run. @param {() => void} run */
  const inTask = (run) => new Promise((resolve) => later(run, () => resolve(undefined)));

  /**
   * Opening and deleting wait their turn.
   * @param {string} name
   * @param {(request: IDBRequest, queues: Queues, data: Database | null) => Promise<{ result: unknown, event: Event }>} job
   */
  function inTurn(name, job) {
    const queues = queuesByName.get(name) ?? { connections: new Set(), transactions: new Set(), inTurn: incognify.createQueue() };
    queuesByName.set(name, queues);
    const request = new IDBOpenDBRequest(null, null);
    const run = async () => {
      if (!databases.has(name)) databases.set(name, await copyNormalDatabase(name));
      return job(request, queues, databases.get(name) ?? null);
    };
    queues.inTurn(async () => {
      const { event, ...outcome } = await run().catch((error) => ({ error, event: eventOf("error") }));
      await inTask(() => {
        IDBRequest.settle(request, outcome);
        Emitter.fire(request, event);
      });
    });
    return request;
  }

  /** @param {IDBRequest} request @param {Queues} queues @param {IDBVersionChangeEventInit} versions */
  async function closeOthers(request, queues, versions) {
    const others = [...queues.connections];
    for (const other of others) {
      await inTask(() => other.isClosing || Emitter.fire(other.handle, new IDBVersionChangeEvent("versionchange", versions)));
    }
    if (others.some(({ isClosing }) => !isClosing)) {
      await inTask(() => Emitter.fire(request, new IDBVersionChangeEvent("blocked", versions)));
    }
    await Promise.all(others.map(({ closing }) => closing.promise));
  }

  /** @param {IDBRequest} request @param {Connection} connection @param {{ oldVersion: number, newVersion: number }} versions */
  async function upgrade(request, connection, versions) {
    const transaction = (connection.upgrade = new Transaction(connection, null, "versionchange"));
    assign(connection, { version: versions.newVersion }, transaction.undo);
    transaction.step(() => {
      IDBRequest.settle(request, { result: connection.handle }, transaction.handle);
      return { target: request, event: new IDBVersionChangeEvent("upgradeneeded", versions) };
    });
    const hasCommitted = await transaction.ending.promise;
    IDBRequest.settle(request, hasCommitted ? { result: connection.handle } : undefined, null);
    if (hasCommitted) databases.set(connection.name, Object.assign(connection.data, { version: versions.newVersion }));
    else connection.close();
    if (connection.isClosing) throw aborted();
  }

  class IDBFactory {
    /** @param {unknown} givenName @param {unknown} [givenVersion] */
    open(givenName, givenVersion) {
      const name = String(givenName);
      const version = givenVersion === undefined ? undefined : wholeNumber(givenVersion, Number.MAX_SAFE_INTEGER);
      if (version === 0) throw new TypeError("The version must not be zero.");
      return inTurn(name, async (request, queues, existing) => {
        const data = existing ?? { version: 0, stores: new Map() };
        const versions = { oldVersion: data.version, newVersion: version ?? (data.version || 1) };
        if (versions.newVersion < data.version) fail("VersionError", "The database has a higher version.");
        const isUpgrade = versions.newVersion > data.version;
        if (isUpgrade) await closeOthers(request, queues, versions);
        const connection = new Connection(name, data, queues);
        if (isUpgrade) await upgrade(request, connection, versions);
        return { result: connection.handle, event: eventOf("success") };
      });
    }

    /** @param {unknown} givenName */
    deleteDatabase(givenName) {
      const name = String(givenName);
      return inTurn(name, async (request, queues, data) => {
        const versions = { oldVersion: data?.version ?? 0, newVersion: null };
        await closeOthers(request, queues, versions);
        databases.set(name, null);
        return { result: undefined, event: new IDBVersionChangeEvent("success", versions) };
      });
    }

    async databases() {
      const own = [...databases].flatMap(([name, data]) => (data ? [{ name, version: data.version }] : []));
      return [...(await realFactory.databases()).filter(({ name }) => !databases.has(String(name))), ...own];
    }

    /** @param {[unknown, unknown]} keys */
    cmp(...keys) {
      return realFactory.cmp(...keys);
    }
  }

  // Wrapper libraries tell objects apart by these.
  const kinds = { IDBCursor, IDBCursorWithValue, IDBDatabase, IDBFactory, IDBIndex, IDBObjectStore };
  const classes = { ...kinds, IDBOpenDBRequest, IDBRecord, IDBRequest, IDBTransaction };
  for (const [name, { prototype }] of Object.entries(classes)) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
  return { ...classes, indexedDB: new IDBFactory() };
}
