async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

browser.webNavigation.onCommitted.addListener(async (details) => {
  if (details.frameId !== 0 || !/^https?:/.test(details.url)) return;
  const key = await sha256(new URL(details.url).hostname);
  const counts = await browser.storage.local.get({ [key]: 0 });
  counts[key]++;
  await browser.storage.local.set(counts);
});
