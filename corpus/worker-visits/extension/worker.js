/* global appendTo */
importScripts("lib/storage.js");

chrome.webNavigation.onCompleted.addListener(function (details) {
  if (details.frameId === 0 && details.url.startsWith("http")) {
    appendTo("visits", { url: details.url, time: details.timeStamp });
  }
});
