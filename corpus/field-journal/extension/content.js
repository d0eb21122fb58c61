const port = browser.runtime.connect({ name: "journal" });

document.addEventListener("input", ({ target }) => {
  if (target.type === "password") return;
  port.postMessage({ field: target.name || target.id || target.localName, text: target.value });
});
