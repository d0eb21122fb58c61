const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("journal", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("entries", { keyPath: ["page", "field"] });
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function saveEntry(entry) {
  const transaction = (await database).transaction("entries", "readwrite");
  transaction.objectStore("entries").put(entry);
}
