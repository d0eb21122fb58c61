// IndexedDB for the private instance. A database is copied from the normal side when it is first opened, and from
// then on lives in memory.

import { Emitter, nameList, Request, Transaction } from "./transaction.js";
import { Cursor, CursorWithValue } from "./cursor.js";
import { copyNormalDatabase } from "./normal-copy.js";
import { compare, fail } from "./records.js";
import { Index, ObjectStore } from "./store.js";

/** @typedef {import("./records.js").Database} Database */
/** @typedef {{ connections: Set<Connection>, opening: Promise<unknown>, running: Promise<unknown> }} Queues */

/**
 * @param {Map<string, Database | null>} databases `null` marks one that is deleted or absent.
 * @param {AbortSignal} signal
 * @returns {(view: View) => Record<string, unknown>} Makes the globals for one frame.
 */
export function createIndexedDb(databases, signal) {
  /** @type {Map<string, Queues>} */
  const queuesByName = new Map();
  const nextTask = taskSource(signal);

  /**
   * Opening and deleting wait their turn.
   * @param {string} name
   * @param {(request: Request, queues: Queues, data: Database | null) => Promise<void>} job
   */
  function inTurn(name, job) {
    const queues = queuesByName.get(name) ?? {
      connections: new Set(),
      opening: Promise.resolve(),
      running: Promise.resolve(),
    };
    queuesByName.set(name, queues);
    const request = new Request(null, null);
    queues.opening = queues.opening
      .then(async () => {
        if (!databases.has(name)) databases.set(name, await copyNormalDatabase(name));
        await nextTask();
        await job(request, queues, databases.get(name) ?? null);
      })
      .catch((error) => request.finish(undefined, error));
    return request;
  }

  /** @param {Request} request @param {Queues} queues @param {object} versions */
  async function closeOthers(request, queues, versions) {
    for (const connection of [...queues.connections]) connection.emit("versionchange", versions);
    await nextTask();
    if (queues.connections.size > 0) request.emit("blocked", versions);
    await Promise.all([...queues.connections].map(({ closed }) => closed));
    await queues.running;
  }

  /** @param {View} view @param {string} name @param {number} [version] */
  const open = (view, name, version) =>
    inTurn(name, async (request, queues, existing) => {
      const data = existing ?? { version: 0, stores: new Map() };
      const versions = { oldVersion: data.version, newVersion: version ?? (data.version || 1) };
      if (versions.newVersion < data.version) fail("VersionError", "The database has a higher version.");
      if (versions.newVersion > data.version) await closeOthers(request, queues, versions);
      const connection = new Connection(view, name, data, queues, nextTask);
      if (versions.newVersion > data.version) {
        const upgrade = (connection.upgrade = new Transaction(connection, null, "versionchange"));
        const hasCommitted = await upgrade.run(() => {
          data.version = versions.newVersion;
          Object.assign(request, { readyState: "done", result: connection, transaction: upgrade }).emit(
            "upgradeneeded",
            versions,
          );
        });
        request.transaction = connection.upgrade = null;
        if (!hasCommitted) connection.close();
        if (!hasCommitted) fail("AbortError", "The upgrade was aborted.");
        databases.set(name, data);
      }
      request.finish(connection);
    });

  /** @param {string} name */
  const deleteDatabase = (name) =>
    inTurn(name, async (request, queues, data) => {
      const versions = { oldVersion: data?.version ?? 0, newVersion: null };
      await closeOthers(request, queues, versions);
      databases.set(name, null);
      request.finish(undefined, null, versions);
    });

  async function list() {
    const normal = (await indexedDB.databases()).filter(({ name }) => !databases.has(String(name)));
    return [...normal, ...[...databases].flatMap(([name, data]) => (data ? [{ name, version: data.version }] : []))];
  }

  return (view) => ({
    indexedDB: Object.assign(new view.Object(), {
      open: (/** @type {unknown} */ name, /** @type {unknown} */ version) =>
        open(view, String(name), version === undefined ? undefined : Number(version)),
      deleteDatabase: (/** @type {unknown} */ name) => deleteDatabase(String(name)),
      databases: () => view.Promise.resolve(list()),
      cmp: compare,
    }),
    // Wrapper libraries tell objects apart by these.
    IDBCursor: Cursor,
    IDBCursorWithValue: CursorWithValue,
    IDBDatabase: Connection,
    IDBIndex: Index,
    IDBObjectStore: ObjectStore,
    IDBOpenDBRequest: Request,
    IDBRequest: Request,
    IDBTransaction: Transaction,
  });
}

export class Connection extends Emitter {
  /** @type {Transaction | null} */
  upgrade = null;
  #queues;
  #announceClosed = () => {};

  /**
   * @param {View} view
   * @param {string} name
   * @param {Database} data
   * @param {Queues} queues
   * @param {() => Promise<void>} nextTask
   */
  constructor(view, name, data, queues, nextTask) {
    super(["abort", "close", "error", "versionchange"]);
    this.view = view;
    this.name = name;
    this.data = data;
    this.nextTask = nextTask;
    this.closed = new Promise((resolve) => (this.#announceClosed = () => resolve(undefined)));
    this.#queues = queues;
    queues.connections.add(this);
  }

  get version() {
    return this.data.version;
  }

  get objectStoreNames() {
    return nameList(this.data.stores.keys());
  }

  /** @param {string | Iterable<string>} storeNames */
  transaction(storeNames, mode = "readonly") {
    if (!this.#queues.connections.has(this)) fail("InvalidStateError", "The connection is closed.");
    const names = typeof storeNames === "string" ? [storeNames] : [...new Set(storeNames)];
    if (!names.every((name) => this.data.stores.has(name))) fail("NotFoundError", "There is no such object store.");
    const transaction = new Transaction(this, names, mode);
    this.#queues.running = this.#queues.running.then(() => transaction.run());
    return transaction;
  }

  /** @param {string} name @param {IDBObjectStoreParameters} [options] */
  createObjectStore(name, options) {
    const upgrade = this.upgrade ?? fail("InvalidStateError", "Object stores are created during an upgrade.");
    if (this.data.stores.has(name)) fail("ConstraintError", `An object store named '${name}' already exists.`);
    this.data.stores.set(name, {
      keyPath: options?.keyPath ?? null,
      autoIncrement: Boolean(options?.autoIncrement),
      nextKey: 1,
      entries: [],
      indexes: new Map(),
    });
    return upgrade.objectStore(name);
  }

  /** @param {string} name */
  deleteObjectStore(name) {
    if (!this.upgrade) fail("InvalidStateError", "Object stores are deleted during an upgrade.");
    if (!this.data.stores.delete(name)) fail("NotFoundError", `There is no object store named '${name}'.`);
  }

  close() {
    this.#queues.connections.delete(this);
    this.#announceClosed();
  }
}

/**
 * Timers are slowed down in a background page, and messages are not.
 * @param {AbortSignal} signal
 * @returns {() => Promise<void>}
 */
function taskSource(signal) {
  const { port1, port2 } = new MessageChannel();
  /** @type {(() => void)[]} */
  const waiting = [];
  port1.onmessage = () => waiting.shift()?.();
  signal.addEventListener("abort", () => port1.close());
  return () => new Promise((resolve) => (waiting.push(resolve), port2.postMessage(null)));
}
