chrome.runtime.onMessage.addListener((message, sender, respond) => {
  const { incognito, url } = sender.tab;
  if (incognito) {
    respond({ saved: false });
    return false;
  }
  chrome.storage.local.set({ [url]: message.typed }, () => respond({ saved: true }));
  return true;
});
