const isNormal = (tab) => !tab.incognito;

function saveOpenTabs() {
  return browser.tabs
    .query({})
    .then((tabs) => tabs.filter(isNormal).map((tab) => tab.url))
    .then((open) => browser.storage.local.set({ open }));
}

browser.tabs.onUpdated.addListener(saveOpenTabs, { properties: ["status"] });
