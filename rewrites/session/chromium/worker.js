// In split mode Chromium runs a second background for incognito windows, and ends it with them. That instance still
// shares extension storage, so it gets an overlay. The overlay is saved in the incognito IndexedDB, which is held in
// memory and outlives a suspended worker.
"use strict";

if (incognify.side === "private") {
  const STORE = "layers";

  /** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
  const resultOf = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const openOverlay = async () => {
    const opening = indexedDB.open("incognify-overlay-1");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: ["area", "key"] });
    const database = await resultOf(opening);

    /** @type {Layers} */
    const layers = new Map();
    for (const { area, key, entry } of await resultOf(database.transaction(STORE).objectStore(STORE).getAll())) {
      layers.set(area, (layers.get(area) ?? new Map()).set(key, entry));
    }

    return incognify.createOverlay(layers, (area, keys) => {
      const transaction = database.transaction(STORE, "readwrite");
      for (const key of keys) {
        const entry = layers.get(area)?.get(key);
        if (entry === undefined) transaction.objectStore(STORE).delete([area, key]);
        else transaction.objectStore(STORE).put({ area, key, entry });
      }
      return new Promise((resolve, reject) => {
        transaction.oncomplete = () => resolve();
        transaction.onabort = () => reject(transaction.error);
      });
    });
  };

  const overlay = (incognify.overlay = openOverlay());

  incognify.native.runtime.onMessage.addListener((message, sender, respond) => {
    if (!message?.incognifyStorage) return false;
    overlay
      .then(({ serve }) => serve(message.incognifyStorage, sender))
      .then(
        (value) => respond({ value }),
        (error) => respond({ error: error.message }),
      );
    return true;
  });
}
