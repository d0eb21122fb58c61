let opening;

async function openOffscreen() {
  if (await chrome.offscreen.hasDocument()) return;
  await chrome.offscreen.createDocument({
    url: "offscreen.html",
    reasons: ["LOCAL_STORAGE"],
    justification: "Keeps notes where earlier versions kept them",
  });
}

chrome.tabs.onUpdated.addListener(async (tabId, change, tab) => {
  if (change.status !== "complete" || !tab.url.startsWith("http")) return;
  await (opening ??= openOffscreen());
  await chrome.runtime.sendMessage({ target: "offscreen", url: tab.url, title: tab.title });
});
