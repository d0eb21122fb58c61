browser.runtime.sendMessage("list").then((hosts) => {
  document.getElementById("hosts").textContent = hosts.join("\n");
});
