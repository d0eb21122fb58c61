// Added by incognify. Tells a private tab by its id alone; an unknown tab counts as private.
globalThis.incognifyTabs = (() => {
  const normal = new Set();
  const note = (/** @type {browser.tabs.Tab} */ tab) => tab.incognito || normal.add(tab.id);
  chrome.tabs.onCreated.addListener(note);
  // A tab that is discarded gets a new id.
  chrome.tabs.onReplaced.addListener((id, old) => normal.has(old) && normal.add(id));
  chrome.tabs.query({}, (tabs) => tabs.forEach(note));
  return { isPrivate: (id) => !normal.has(id) };
})();
