chrome.webNavigation.onCompleted.addListener(async ({ tabId, frameId, url }) => {
  if (frameId !== 0) return;

  const tab = await chrome.tabs.get(tabId).catch(() => undefined);
  if (!tab || tab.incognito) return;

  const { history } = await chrome.storage.local.get({ history: [] });
  history.push(url);
  await chrome.storage.local.set({ history });
});
