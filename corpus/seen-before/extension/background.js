const keyFor = (url) => "seen:" + url.split("#")[0];

browser.tabs.onUpdated.addListener(async (tabId, changeInfo, tab) => {
  if (changeInfo.status !== "complete" || !tab.url.startsWith("http")) return;
  const key = keyFor(tab.url);
  const found = await browser.storage.local.get(key);
  browser.action.setBadgeText({ tabId, text: key in found ? "seen" : "" }).catch(() => {});
  await browser.storage.local.set({ [key]: true });
});
