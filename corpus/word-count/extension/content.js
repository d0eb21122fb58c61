(async () => {
  const words = document.body.innerText.split(/\s+/).length;
  const { minutes } = await browser.runtime.sendMessage({
    type: "page-read",
    title: document.title,
    words,
  });
  document.documentElement.dataset.readingMinutes = minutes;
})();
