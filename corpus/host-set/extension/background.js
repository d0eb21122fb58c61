const hosts = new Set();

browser.webRequest.onCompleted.addListener(
  ({ url }) => {
    hosts.add(new URL(url).hostname);
    browser.browserAction.setBadgeText({ text: String(hosts.size) });
  },
  { urls: ["<all_urls>"] },
);

browser.runtime.onMessage.addListener(async () => [...hosts]);
