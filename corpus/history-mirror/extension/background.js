function addToHistory({ url, title }) {
  return browser.history.addUrl({ url, title, transition: "link" });
}

browser.runtime.onMessage.addListener((page) => {
  addToHistory(page).catch(console.warn);
});
