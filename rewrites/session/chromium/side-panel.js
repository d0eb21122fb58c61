// Both instances share the side panel's options. What the private side sets for all tabs is set for its own tabs only.
"use strict";

if (incognify.side === "private") {
  const { native } = incognify;
  const panel = () => /** @type {any} */ (native).sidePanel;
  /** Undefined while the private side wants what the normal side has. @type {object | undefined} */
  let own;
  /** The tabs that the extension has given options of their own. @type {Set<number | undefined>} */
  const overridden = new Set();

  const show = async (/** @type {{ id?: number }} */ { id }) =>
    overridden.has(id) || panel().setOptions({ ...own, tabId: id }).catch(() => {});

  incognify.answer(/^sidePanel\.setOptions$/, async (call, [options]) => {
    if (options.tabId != null) return overridden.add(options.tabId) && call(options);
    const normal = await panel().getOptions({});
    // A tab's own panel closes when the user leaves the tab, so it gets one only where that is needed.
    if (!own && Object.entries(options).every(([name, value]) => normal[name] === value)) return;
    own = { ...normal, ...own, ...options };
    native.tabs.onCreated.addListener(show);
    await Promise.all((await native.tabs.query({})).map(show));
  });

  incognify.answer(/^sidePanel\.getOptions$/, (call, [options]) => (own && options.tabId == null ? { ...own } : call(options)));
}
