// Runs one private session: its state, and the ways in which it can be interrupted.
// Everything hangs off `session`, so that nothing is left once that is dropped.

import "../../overlay.js";

/**
 * @typedef {object} State All that the private side has stored. It can be cloned, to outlive a suspension.
 * @property {number} format
 * @property {Set<number>} tabs
 * @property {Layers} layers
 * @property {Map<string, string | null>} localStorage
 * @property {Map<string, import("./indexed-db/records.js").Database | null>} databases
 * @property {import("./caches.js").Changes} caches
 */

const FORMAT = 1;
const { native, settings } = incognify;

/**
 * @param {Session} session
 * @param {string} snapshotKey Where in storage.session the state waits while the background is suspended.
 * @returns {Promise<Overlay>}
 */
export async function run(session, snapshotKey) {
  await incognify.ready;
  const state = await restore(session, snapshotKey);
  const overlay = incognify.createOverlay(state.layers);
  if (session.signal.aborted) return overlay;

  watchForReset(session);
  if (incognify.host.snapshots)
    listen(session, native.runtime.onSuspend, () => save(session, overlay, { [snapshotKey]: state }));
  if (incognify.off || settings.added.includes("background")) {
    session.mailbox.open(window, "normal");
  } else {
    Promise.all([import("./instance.js"), pageLoaded()]).then(
      ([{ startInstance }]) => session.signal.aborted || startInstance(session, state),
    );
  }
  return overlay;
}

/** @param {Session} session @param {string} snapshotKey @returns {Promise<State>} */
async function restore(session, snapshotKey) {
  const [tabs, stored] = await Promise.all([
    privateTabs(),
    incognify.host.snapshots ? native.storage.session.get(snapshotKey) : undefined,
  ]);
  for (const { id } of tabs) session.tabs.add(Number(id));
  /** @type {State | undefined} */
  const snapshot = stored?.[snapshotKey];
  // If none of its tabs is left, its session may have ended unseen.
  if (snapshot?.format === FORMAT && tabs.some(({ id }) => snapshot.tabs.has(Number(id))))
    return { ...snapshot, tabs: session.tabs };
  if (snapshot)
    await Promise.all([
      native.storage.session.remove(snapshotKey),
      ...incognify.host.sweeps.map((cleanUp) => cleanUp()),
    ]);
  return {
    format: FORMAT,
    tabs: session.tabs,
    layers: new Map(),
    localStorage: new Map(),
    databases: new Map(),
    caches: new Map(),
  };
}

/** @param {Session} session @param {Overlay} overlay @param {Record<string, State>} snapshot */
async function save(session, overlay, snapshot) {
  // The private instance hears of the suspension too, and may have something to write.
  await native.runtime.getPlatformInfo();
  await overlay.serve({ area: "records", method: "get", argument: [] });
  if (session.signal.aborted) return;
  await native.storage.session.set(snapshot).catch(async () => {
    // It does not fit. Any event calls the suspension off, so cause one.
    listen(session, native.storage.session.onChanged, () => {});
    await native.storage.session.set({ [Object.keys(snapshot)[0]]: Date.now() });
  });
}

/**
 * Firefox's "end private session" button leaves a window open. It opens a blank tab and closes all others in one
 * step, which nobody does by hand before a query can be answered.
 * @param {Session} session
 */
function watchForReset(session) {
  listen(session, native.tabs.onCreated, async (created) => {
    if (!created.incognito) return;
    const hadOthers = [...session.tabs].some((id) => id !== created.id);
    session.tabs.add(created.id);
    const tabs = await privateTabs();
    const isAlone = tabs.length === 1 && tabs[0].id === created.id && !/^(https?|file):/.test(tabs[0].url ?? "");
    if (!hadOthers || !isAlone || session.signal.aborted) return;
    session.tabs.delete(created.id);
    incognify.host.restart();
  });
}

/**
 * Listens until the session ends.
 * @param {Session} session
 * @param {ApiEvent} event
 * @param {Listener} listener
 */
function listen(session, event, listener) {
  event.addListener(listener);
  session.signal.addEventListener("abort", () => event.removeListener(listener));
}

async function privateTabs() {
  return (await native.tabs.query({})).filter((tab) => tab.incognito);
}

/** Firefox saves the filters of listeners added before this, and those of the private instance must not be saved. */
function pageLoaded() {
  return new Promise((resolve) =>
    document.readyState === "complete" ? resolve(undefined) : addEventListener("load", resolve, { once: true }),
  );
}
