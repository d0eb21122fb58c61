const log = [];

function onResponse(details) {
  log.push(`${details.statusCode} ${details.url}`);
  browser.storage.local.set({ log: log.slice(-200) });
}

browser.webRequest.onCompleted.addListener(onResponse, {
  urls: ["<all_urls>"],
  incognito: false,
});
