function appendTo(key, item) {
  chrome.storage.local.get([key], function (result) {
    const list = result[key] || [];
    list.push(item);
    chrome.storage.local.set({ [key]: list });
  });
}
