const hostsByTab = new Map();

browser.tabs.onCreated.addListener((tab) => hostsByTab.set(tab.id, new Set()));
browser.tabs.onRemoved.addListener((tabId) => hostsByTab.delete(tabId));

browser.webRequest.onBeforeRequest.addListener(
  ({ tabId, url }) => {
    const hosts = hostsByTab.get(tabId);
    if (!hosts) return;
    hosts.add(new URL(url).hostname);
    browser.browserAction.setBadgeText({ tabId, text: `${hosts.size}` }).catch(() => {});
  },
  { urls: ["<all_urls>"] },
);
