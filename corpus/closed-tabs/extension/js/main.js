/* global Store */
var openTabs = {};

chrome.tabs.onUpdated.addListener(function (tabId, info, tab) {
  openTabs[tabId] = { url: tab.url, title: tab.title };
});

chrome.tabs.onRemoved.addListener(function (tabId) {
  var closed = openTabs[tabId];
  delete openTabs[tabId];
  if (closed) {
    Store.append("closed", closed);
  }
});
