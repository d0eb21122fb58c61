async function main() {
  const { zoom, sites } = await browser.storage.local.get({ zoom: null, sites: {} });
  if (zoom === null) {
    await browser.storage.local.set({ zoom: 1 });
  }
  sites[location.hostname] ??= zoom ?? 1;
  document.body.style.zoom = sites[location.hostname];
  await browser.storage.local.set({ sites });
}

main();
