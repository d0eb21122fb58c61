const MAX_ENTRIES = 100;

function toEntry(tab) {
  return {
    url: tab.incognito ? "(private)" : tab.url,
    title: tab.title,
    at: Date.now(),
  };
}

browser.tabs.onUpdated.addListener(async (_, change, tab) => {
  if (change.status !== "complete") return;
  const { recent } = await browser.storage.local.get({ recent: [] });
  await browser.storage.local.set({ recent: [toEntry(tab), ...recent].slice(0, MAX_ENTRIES) });
});
