/* global diary */
function isTrackable(tab) {
  return !tab.incognito && /^https?:/.test(tab.url);
}

browser.tabs.onUpdated.addListener((tabId, change, tab) => {
  if (change.status === "complete" && isTrackable(tab)) {
    diary.visit(new URL(tab.url));
  }
});
