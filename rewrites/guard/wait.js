// Added by incognify. The event that wakes a background comes before tabs.js has learnt the open
// tabs, so it waits for a query that is answered after that one.
globalThis.incognifyWhenTabsAreKnown = (() => {
  let isKnown = false;
  const known = new Promise((resolve) => chrome.tabs.query({}, resolve)).then(() => {
    isKnown = true;
  });
  // One wrapper for each listener, so that it can be removed again.
  const wrappers = new WeakMap();
  return (listener) => {
    /** @type {typeof listener} */
    const wrapper = (...details) =>
      isKnown ? listener(...details) : void known.then(() => listener(...details));
    if (!wrappers.has(listener)) wrappers.set(listener, wrapper);
    return wrappers.get(listener);
  };
})();
