const defaults = { warnOnHttp: true, colour: "#d70022" };
let settings = defaults;

browser.storage.sync.get(defaults).then((stored) => {
  settings = stored;
  return browser.storage.sync.set(settings);
});

browser.tabs.onUpdated.addListener((tabId, change, tab) => {
  if (!change.url) return;
  const insecure = settings.warnOnHttp && tab.url.startsWith("http:");
  browser.browserAction.setBadgeText({ tabId, text: insecure ? "!" : "" }).catch(() => {});
  browser.browserAction.setBadgeBackgroundColor({ color: settings.colour });
});
