'use strict';

let pending;

function backUp() {
    chrome.windows.getAll({ populate: true }, function (windows) {
        const layout = [];
        for (let i = 0; i < windows.length; i++) {
            const urls = [];
            windows[i].tabs.forEach(function (tab) {
                urls.push(tab.url);
            });
            layout.push({ state: windows[i].state, urls: urls });
        }
        chrome.storage.sync.set({ layout: layout });
    });
}

chrome.tabs.onUpdated.addListener(function () {
    clearTimeout(pending);
    pending = setTimeout(backUp, 200);
});
