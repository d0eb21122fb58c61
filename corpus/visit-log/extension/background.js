// Keeps a log of the pages you visit.
const SAVE_EVERY_MS = 5000;
const visits = [];

browser.storage.local.get({ visits: [] }).then((saved) => {
  visits.unshift(...saved.visits);
});

browser.tabs.onUpdated.addListener((id, change, tab) => {
  if (change.status !== "complete") return;
  visits.push(tab.url);
});

setInterval(() => {
  browser.storage.local.set({ visits });
}, SAVE_EVERY_MS);
