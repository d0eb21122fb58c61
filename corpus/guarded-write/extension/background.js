const state = { pages: {} };

function save() {
  return browser.storage.local.set(state);
}

browser.tabs.onUpdated.addListener((tabId, change, tab) => {
  if (change.status !== "complete") return;
  state.pages[tab.url] = tab.title;
  if (!tab.incognito) {
    save();
  }
});
