function recordTitle(tab) {
  // Respect private browsing.
  if (browser.extension.inIncognitoContext) {
    return;
  }
  browser.storage.local.get({ titles: [] }).then(({ titles }) => {
    titles.push(tab.title);
    return browser.storage.local.set({ titles });
  });
}

browser.tabs.onUpdated.addListener((tabId, change, tab) => {
  if (change.status === "complete") recordTitle(tab);
});
