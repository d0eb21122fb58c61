for (const [index, area] of document.querySelectorAll("textarea").entries()) {
  const slot = `${location.href} ${index}`;

  browser.runtime.sendMessage({ action: "load", slot }).then((text) => {
    if (text && !area.value) area.value = text;
  });

  area.addEventListener("input", () => {
    browser.runtime.sendMessage({ action: "save", slot, text: area.value });
  });
}
