/* global DiskMap */
const SITES_BEFORE_BLOCKING = 20;
const sightings = new DiskMap("sightings", browser.storage.local);

function learn(tracker, site) {
  const sites = sightings.get(tracker) || [];
  if (!sites.includes(site)) sightings.set(tracker, [...sites, site]);
}

function shouldBlock(tracker) {
  return tracker.startsWith("ads.") || (sightings.get(tracker) || []).length >= SITES_BEFORE_BLOCKING;
}

browser.webRequest.onBeforeRequest.addListener(
  (details) => {
    if (!details.documentUrl) return {};
    const tracker = new URL(details.url).hostname;
    const site = new URL(details.documentUrl).hostname;
    if (tracker === site) return {};
    learn(tracker, site);
    return { cancel: shouldBlock(tracker) };
  },
  { urls: ["<all_urls>"] },
  ["blocking"],
);
