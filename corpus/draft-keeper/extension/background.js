const actions = {
  async load({ slot }) {
    const drafts = await browser.storage.local.get(slot);
    return drafts[slot];
  },

  save({ slot, text }) {
    return browser.storage.local.set({ [slot]: text });
  },
};

browser.runtime.onMessage.addListener((request) => actions[request.action](request));
