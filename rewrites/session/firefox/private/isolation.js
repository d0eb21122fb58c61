// The private instance lives in a frame of the normal background, and would share its web storage, cookies and cache.

import { createCaches } from "./caches.js";
import { isolateCookies } from "./cookies.js";
import { createIndexedDb } from "./indexed-db/factory.js";
import { holdImagesBack, isolateRequests } from "./requests.js";
import { copyOnWrite } from "./web-storage.js";

const session = /** @type {Session} */ (incognify.background?.host.session);
const { webStorage } = session.state;
/** The private side's changes to one store. @param {string} name @returns {Map<string, any>} */
const changesTo = (name) => webStorage.get(name) ?? /** @type {any} */ (webStorage.set(name, new Map()).get(name));
const sessionItems = new Map();
const indexedDb = uses(/^indexedDB/) ? createIndexedDb(changesTo("indexedDB"), session.signal) : {};

// Its own frames call this too.
session.isolate = (view) => {
  /** @param {string} name @param {unknown} value */
  const replace = (name, value) => Object.defineProperty(view, name, { value, writable: true, configurable: true });
  const normal = /** @type {View} */ (top);
  if (uses(/^(fetch|XMLHttpRequest|Image|img|Audio|audio|video|navigator\.sendBeacon|caches)$/)) isolateRequests(view);
  if (uses(/^(innerHTML|insertAdjacentHTML)$/)) holdImagesBack(view);
  if (uses(/^(document\.cookie|cookieStore)$/)) replace("cookieStore", isolateCookies(view, changesTo("cookies")));
  if (uses(/^localStorage/)) replace("localStorage", copyOnWrite(view, () => normal.localStorage, changesTo("local")));
  if (uses(/^sessionStorage/)) replace("sessionStorage", copyOnWrite(view, () => normal.sessionStorage, sessionItems));
  if (uses(/^caches/)) replace("caches", createCaches(view, changesTo("caches")));
  if (uses(/^indexedDB/)) for (const [name, value] of Object.entries(indexedDb)) replace(name, value);
  if (uses(/^BroadcastChannel/)) {
    replace(
      "BroadcastChannel",
      class extends view.BroadcastChannel {
        constructor(/** @type {string} */ name) {
          super(`incognify-private:${name}`);
          Object.defineProperty(this, "name", { value: name });
        }
      },
    );
  }
  if (uses(/^navigator\.locks/)) {
    const request = /** @type {Listener} */ (view.navigator.locks.request.bind(view.navigator.locks));
    view.navigator.locks.request = (/** @type {string} */ name, /** @type {any[]} */ ...rest) =>
      request(`incognify-private:${name}`, ...rest);
  }
  // As in Firefox's own private contexts, there is no file system.
  if (uses(/getDirectory/)) {
    view.navigator.storage.getDirectory = () =>
      view.Promise.reject(new view.DOMException("Security error when calling GetDirectory", "SecurityError"));
  }
};
session.isolate(window);
