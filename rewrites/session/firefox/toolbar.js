// A badge, title, icon or popup that the private side sets for all windows is set for the private windows only.
"use strict";

if (incognify.side === "private" && incognify.native.windows) {
  const { native, background } = incognify;
  /** The last value given to each setter, for windows that open later. @type {Map<string, object>} */
  const latest = new Map();

  const isForAllWindows = (/** @type {any} */ details) => details.tabId == null && details.windowId == null;
  const privateWindows = async () => (await native.windows.getAll()).filter(({ incognito }) => incognito);

  incognify.answer(/^(action|browserAction|sidebarAction)\.set\w+$/, async (call, [details], path) => {
    if (!isForAllWindows(details)) return call(details);
    latest.set(path, details);
    // A window may close meanwhile.
    await Promise.allSettled((await privateWindows()).map(({ id }) => call({ ...details, windowId: id })));
  });

  incognify.answer(/^(action|browserAction|sidebarAction)\.get(Title|Popup|Panel|Badge\w+)$/, async (call, [details]) =>
    call(isForAllWindows(details) ? { windowId: await incognify.ownWindow() } : details),
  );

  native.windows.onCreated.addListener(({ id, incognito }) => {
    if (!incognito) return;
    for (const [path, details] of latest) Promise.allSettled([incognify.nativeAt(path)({ ...details, windowId: id })]);
  });

  // The "end private session" button leaves a window open. The calls go through the top page, which stays.
  background?.host.session?.signal.addEventListener("abort", () => {
    for (const [windowId, side] of incognify.sides.windows) {
      for (const [path, details] of side === "private" ? latest : []) {
        const reset = Object.fromEntries(Object.keys(details).map((field) => [field, null]));
        background
          .nativeAt(path)({ ...reset, windowId })
          .catch(() => {});
      }
    }
  });
}
