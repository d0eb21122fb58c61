// Runs one private session: its state, its instance of the background, and the ways in which it can be interrupted.
// Everything hangs off `session`, so that nothing is left once that is dropped.
"use strict";

if (incognify.role === "host") {
  const FORMAT = 2;
  const { native, host } = incognify;
  const privateTabs = async () => (await native.tabs.query({})).filter((tab) => tab.incognito);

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

  /** @param {Session} session @param {string} key */
  async function restore(session, key) {
    /** @type {SessionState | undefined} */
    const snapshot = (await native.storage.session.get(key))[key];
    // If none of its tabs is left, its session may have ended unseen.
    if (snapshot?.format === FORMAT && [...session.tabs].some((id) => snapshot.tabs.has(id))) {
      session.state = { ...snapshot, tabs: session.tabs };
    } else if (snapshot) {
      await Promise.all([native.storage.session.remove(key), ...incognify.sweeps.map((cleanUp) => cleanUp())]);
    }
  }

  /** @param {Session} session @param {string} key */
  async function save(session, key) {
    // The private instance hears of the suspension too, and may have something to write.
    await native.runtime.getPlatformInfo();
    if (settings.servesStorage) await (await session.overlay).serve({ area: "records", method: "get", argument: [] });
    if (session.signal.aborted) return;
    await native.storage.session.set({ [key]: session.state }).catch(async () => {
      // It does not fit. Any event calls the suspension off, so cause one.
      listen(session, native.storage.session.onChanged, () => {});
      await native.storage.session.set({ [key]: Date.now() });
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
      host.restart();
    });
  }

  /** What the user has switched on holds in private windows too. @param {View} view */
  function carryChoices(view) {
    for (const [index, [read]] of incognify.choices.entries()) {
      try {
        if (/^(boolean|number|string)$/.test(typeof read())) view.incognify.choices[index][1](read());
      } catch {
        // The script that declares it has failed.
      }
    }
  }

  /** The background page once more, in a frame that goes with the session. @param {Session} session */
  async function startInstance(session) {
    // Firefox saves the filters of listeners that are added before this, and the private ones must not be saved.
    if (document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
    if (session.signal.aborted) return;
    const frame = document.createElement("iframe");
    frame.src = `${location.pathname}${location.search ? `${location.search}&` : "?"}incognify-private`;
    const loading = new Promise((resolve) => frame.addEventListener("load", resolve));
    // Outside the body, which the extension may empty.
    document.documentElement.append(frame);
    const view = (session.view = /** @type {View} */ (frame.contentWindow));
    // After the other listeners, which may still need the frame.
    session.signal.addEventListener("abort", () => queueMicrotask(() => frame.remove()));
    await loading;
    if (settings.listensLate) await view.incognify.catchUp();
    if (settings.blocks) await view.incognify.finishReading();
    if (settings.carriesChoices) carryChoices(view);
    if (!session.signal.aborted) session.mailbox.open(view, "private");
  }

  incognify.runSession = async (session, snapshotKey) => {
    if (settings.userSwitch) await incognify.ready;
    for (const { id } of await privateTabs()) session.tabs.add(Number(id));
    session.state = { format: FORMAT, tabs: session.tabs, layers: new Map(), webStorage: new Map() };
    if (settings.suspends && host.snapshots) await restore(session, snapshotKey);
    if (!session.signal.aborted) {
      watchForReset(session);
      if (settings.suspends && host.snapshots) listen(session, native.runtime.onSuspend, () => save(session, snapshotKey));
      if (settings.addsBackground || incognify.off) session.mailbox.open(window, "normal");
      else startInstance(session);
    }
    return /** @type {Overlay} */ (settings.servesStorage && incognify.createOverlay(session.state.layers));
  };
}
