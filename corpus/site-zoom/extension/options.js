const field = document.getElementById("zoom");

browser.storage.local.get({ zoom: 1 }).then(({ zoom }) => (field.value = zoom));
field.addEventListener("change", () => browser.storage.local.set({ zoom: field.valueAsNumber }));
