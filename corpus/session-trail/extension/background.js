browser.tabs.onUpdated.addListener(
  async (tabId, { url }) => {
    await navigator.locks.request("trail", async () => {
      const { trail } = await browser.storage.session.get({ trail: [] });
      await browser.storage.session.set({ trail: [...trail, url] });
    });
  },
  { properties: ["url"] },
);
