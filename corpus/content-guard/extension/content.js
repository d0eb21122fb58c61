const mayStore = !browser.extension.inIncognitoContext;

async function noteVisit() {
  const { titles } = await browser.storage.local.get({ titles: {} });
  titles[location.href] = document.title;
  await browser.storage.local.set({ titles });
}

if (mayStore) {
  noteVisit();
}
