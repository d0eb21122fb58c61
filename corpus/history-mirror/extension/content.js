const link = document.querySelector('link[rel="canonical"]');

browser.runtime.sendMessage({
  url: link ? link.href : `${location.origin}${location.pathname}#canonical`,
  title: document.title,
});
