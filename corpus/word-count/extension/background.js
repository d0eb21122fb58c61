const WORDS_PER_MINUTE = 220;

async function remember(article) {
  const { articles = [] } = await browser.storage.local.get("articles");
  articles.push(article);
  await browser.storage.local.set({ articles });
}

browser.runtime.onMessage.addListener((message, sender, sendResponse) => {
  if (message.type === "page-read") {
    remember({ title: message.title, words: message.words, url: sender.url });
    sendResponse({ minutes: Math.ceil(message.words / WORDS_PER_MINUTE) });
  }
});
