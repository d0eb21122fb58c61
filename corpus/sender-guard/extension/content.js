document.addEventListener("input", (event) => {
  chrome.runtime.sendMessage({ typed: event.target.value }, (reply) => {
    event.target.title = reply.saved ? "Saved" : "Not saved in private windows";
  });
});
