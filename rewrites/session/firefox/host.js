// Begins a private session with the first private window, and ends it with the last.
"use strict";

if (incognify.role === "host") {
  const { native, sides } = incognify;
  const SNAPSHOT = "incognify:session";
  /** The private windows of this session. @type {Set<number>} */
  const open = new Set();
  /** An answer from the browser may still name a window that has closed since. @type {Set<number>} */
  const closed = new Set();
  /** What belonged to the last session, whose late events must not reach the next. */
  const past = { windows: new Set(), tabs: new Set() };
  /** @type {AbortController | undefined} */
  let ending;
  let hasLooked = false;

  const lookForPrivateWindows = async () => {
    // Firefox for Android has no windows.
    const found = await (native.windows ? native.windows.getAll() : native.tabs.query({}));
    for (const { id, windowId = id } of /** @type {any[]} */ (found).filter((it) => sides.of(it) === "private")) {
      if (!closed.has(windowId)) open.add(windowId);
    }
    hasLooked = true;
    return open.size > 0;
  };

  const sweep = () => {
    if (settings.suspends && host.snapshots) native.storage.session.remove(SNAPSHOT);
    for (const cleanUp of incognify.sweeps) cleanUp();
  };

  const begin = () => {
    if (host.session) return host.session;
    const { signal } = (ending = new AbortController());
    const session = /** @type {Session} */ ({ mailbox: incognify.createMailbox(), signal, tabs: new Set() });
    session.overlay = (async () => {
      // A stray event can come after the last window has closed.
      if (!(await lookForPrivateWindows()) && !signal.aborted) end();
      return incognify.runSession(session, SNAPSHOT);
    })();
    host.session = session;
    if (settings.servesStorage && !settings.suspends) updateListener();
    return session;
  };

  const end = () => {
    const { session } = host;
    if (!session) return;
    host.session = undefined;
    if (session.tabs.size > 0) past.tabs = session.tabs;
    ending?.abort();
    ending = undefined;
    session.mailbox.close();
    incognify.slots.vacate();
    if (settings.servesStorage && !settings.suspends) updateListener();
    sweep();
  };

  /** @param {string} path @param {any[]} args */
  const isFromPastSession = (path, args) => {
    if (typeof args[0] === "number" && /^(tabs|windows)\./.test(path)) {
      if ((path.startsWith("tabs") ? past.tabs : past.windows).has(args[0])) return true;
    }
    const subject = args.findLast((argument) => argument && typeof argument === "object");
    const tab = subject?.sender?.tab ?? subject?.tab;
    return past.tabs.has(tab?.id ?? subject?.tabId) || past.windows.has((tab ?? subject)?.windowId);
  };

  /** @type {Host} */
  const host = (incognify.host = {
    snapshots: settings.suspends && Boolean(native.storage?.session),
    isIdle: () => hasLooked && !host.session,
    post(slot, args) {
      if (!isFromPastSession(slot.path, args)) return begin().mailbox.post(slot, args);
      return /Message/.test(slot.path) ? host.refuse() : undefined;
    },
    refuse: () => Promise.reject(new Error("Could not establish connection. Receiving end does not exist.")),
    restart() {
      end();
      begin();
    },
  });

  native.windows?.onCreated.addListener((created) => {
    if (sides.of(created) === "normal") return;
    open.add(Number(created.id));
    begin();
  });

  native.windows?.onRemoved.addListener((id) => {
    closed.add(id);
    if (!open.delete(id) || open.size > 0) return;
    past.windows = new Set(closed);
    end();
  });

  /** @param {any} message @param {browser.runtime.MessageSender} sender */
  const serveStorage = (message, sender) => {
    if (!message?.incognifyStorage || sender.tab?.incognito === false) return undefined;
    if (isFromPastSession("runtime.onMessage", [sender])) return host.refuse();
    return begin()
      .overlay.then(({ serve }) => serve(message.incognifyStorage, sender))
      .then(
        (value) => ({ value }),
        (error) => ({ error: error.message }),
      );
  };

  // With any listener here, senders are no longer told that nobody listens. So there is one only during a session,
  // unless a message may be what wakes this page.
  const updateListener = () => {
    native.runtime.onMessage[settings.suspends || host.session ? "addListener" : "removeListener"](serveStorage);
  };
  if (settings.servesStorage && settings.suspends) updateListener();

  lookForPrivateWindows().then(async (isAnyOpen) => {
    if (isAnyOpen) return begin();
    // The last private window may have closed while the background was suspended.
    if (settings.suspends && host.snapshots && SNAPSHOT in (await native.storage.session.get(SNAPSHOT))) {
      if (!host.session) sweep();
    }
  });
}
