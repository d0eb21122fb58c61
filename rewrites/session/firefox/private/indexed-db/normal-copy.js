// Reads a database of the normal side into memory, without creating or changing it.

import { realFactory } from "./keys.js";
import { fillIndex } from "./records.js";

/** @param {string} name @returns {Promise<import("./records.js").Database | null>} */
export async function copyNormalDatabase(name) {
  // Opening one that does not exist would write its name to disk.
  if (!(await realFactory.databases()).some((database) => database.name === name)) return null;
  const connection = await resultOf(realFactory.open(name));
  const names = [...connection.objectStoreNames];
  const transaction = names.length > 0 ? connection.transaction(names) : undefined;
  // It closes once the transaction is done, and so never blocks an upgrade on the normal side.
  connection.close();
  const stores = await Promise.all(
    names.map((store) => copyStore(/** @type {IDBTransaction} */ (transaction).objectStore(store))),
  );
  return { version: connection.version, stores: new Map(names.map((store, at) => [store, stores[at]])) };
}

/** @param {IDBObjectStore} real @returns {Promise<import("./records.js").Store>} */
async function copyStore(real) {
  const indexes = new Map();
  for (const name of real.indexNames) {
    const { keyPath, unique, multiEntry } = real.index(name);
    indexes.set(name, { name, keyPath, unique, multiEntry, entries: [] });
  }
  const [keys, values] = await Promise.all([resultOf(real.getAllKeys()), resultOf(real.getAll())]);
  const store = {
    name: real.name,
    keyPath: real.keyPath,
    autoIncrement: real.autoIncrement,
    nextKey: Math.floor(Math.max(0, keys.findLast((key) => typeof key === "number") ?? 0)) + 1,
    entries: keys.map((key, at) => ({ key, primaryKey: key, value: values[at] })),
    indexes,
    maintained: [...indexes.values()],
  };
  for (const index of indexes.values()) fillIndex(store, index);
  return store;
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
