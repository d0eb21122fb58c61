async function snapshot() {
  const tabs = await browser.tabs.query({});
  const entries = tabs.map(({ url, title, pinned }) => ({ url, title, pinned }));
  await browser.storage.local.set({ lastSession: { savedAt: Date.now(), entries } });
}

browser.tabs.onUpdated.addListener(snapshot, { properties: ["status"] });

browser.action.onClicked.addListener(async () => {
  const { lastSession } = await browser.storage.local.get("lastSession");
  for (const { url, pinned } of lastSession?.entries ?? []) {
    browser.tabs.create({ url, pinned });
  }
});
