function markSaved() {
  document.documentElement.dataset.lastRead = "saved";
}

chrome.storage.local.get({ pages: [] }, function (items) {
  var heading = document.querySelector("h1");
  items.pages.push({
    address: location.href,
    heading: heading ? heading.textContent : document.title,
  });
  chrome.storage.local.set({ pages: items.pages }, markSaved);
});
