// Starts the private instance: the background page once more, in a frame that goes with the session.

import { createCaches } from "./caches.js";
import { createIndexedDb } from "./indexed-db/factory.js";
import { isolateRequests } from "./requests.js";
import { isolateWebStorage } from "./web-storage.js";

/** @param {Session} session @param {import("./session.js").State} state */
export function startInstance(session, state) {
  const indexedDb = createIndexedDb(state.databases, session.signal);
  const sessionItems = new Map();
  session.isolate = (view) => {
    isolateRequests(view);
    isolateWebStorage(
      view,
      { localItems: state.localStorage, sessionItems },
      { ...indexedDb(view), caches: createCaches(view, state.caches) },
    );
  };

  const frame = document.createElement("iframe");
  frame.src = `${location.pathname}${location.search ? `${location.search}&` : "?"}${incognify.sides.PRIVATE_MARK}`;
  frame.addEventListener("load", () => session.mailbox.open(/** @type {View} */ (session.view), "private"), {
    once: true,
  });
  // Outside the body, which the extension may empty.
  document.documentElement.append(frame);
  session.view = /** @type {View} */ (frame.contentWindow);
  // After the other listeners, which may still need the frame.
  session.signal.addEventListener("abort", () => queueMicrotask(() => frame.remove()));
}
