chrome.runtime.onMessage.addListener((message, sender, sendResponse) => {
  if (message.target !== "offscreen") return;
  localStorage.setItem(message.url, message.title);
  sendResponse(true);
});
