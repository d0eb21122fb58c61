const loading = browser.storage.local.get({ tally: { hosts: {}, total: 0 } });

async function count({ frameId, url }) {
  if (frameId !== 0) {
    return;
  }
  const { tally } = await loading;
  const { hostname } = new URL(url);
  tally.hosts[hostname] = (tally.hosts[hostname] ?? 0) + 1;
  tally.total += 1;
  await browser.storage.local.set({ tally });
}

browser.webNavigation.onCompleted.addListener(count, {
  url: [{ schemes: ["http", "https"] }],
});
