// Both instances share one toolbar button. What the private side sets for all tabs is set for its own tabs only.
"use strict";

if (incognify.side === "private" && incognify.native.tabs) {
  const { native } = incognify;
  /** The last value given to each setter. @type {Map<string, object>} */
  const latest = new Map();
  /** By tab, the setters that the extension has called for that tab alone. @type {Map<number, Set<string>>} */
  const overridden = new Map();

  /** @param {number} tabId @param {string} path */
  const show = (tabId, path) =>
    overridden.get(tabId)?.has(path) ||
    incognify
      .nativeAt(path)({ ...latest.get(path), tabId })
      .catch(() => {});

  // A navigation resets all that was set for a tab.
  /** @param {number} tabId @param {{ status?: string, url?: string }} change */
  const showAgain = (tabId, { status, url }) => {
    if (url) overridden.delete(tabId);
    if (status) for (const path of latest.keys()) show(tabId, path);
  };

  incognify.answer(/^(action|browserAction)\.set\w+$/, async (call, [details], path) => {
    if (details.tabId != null) {
      overridden.set(details.tabId, (overridden.get(details.tabId) ?? new Set()).add(path));
      return call(details);
    }
    latest.set(path, details);
    native.tabs.onUpdated.addListener(showAgain);
    await Promise.all((await native.tabs.query({})).map(({ id }) => show(Number(id), path)));
  });

  incognify.answer(/^(action|browserAction)\.get(Title|Popup|Badge\w+)$/, async (call, [details], path) => {
    if (details.tabId != null || !latest.has(path.replace(".get", ".set"))) return call(details);
    const [tab] = await native.tabs.query({ active: true });
    return call({ tabId: tab?.id });
  });
}
