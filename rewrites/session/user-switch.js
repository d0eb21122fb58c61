// Lets a user who always browses privately turn the protection off, with a checkbox on the options page.
"use strict";

{
  const KEY = "incognify:off";
  const { native } = incognify;

  incognify.ready = native.storage?.local.get(KEY).then((stored) => {
    incognify.off = stored[KEY] === true;
  });

  const addCheckbox = async () => {
    await incognify.ready;
    const checkbox = Object.assign(document.createElement("input"), {
      type: "checkbox",
      id: "incognify-switch",
      checked: !incognify.off,
    });
    checkbox.addEventListener("change", async () => {
      await native.storage.local.set({ [KEY]: !checkbox.checked });
      // Every context reads the choice once, when it starts.
      native.runtime.reload();
    });
    const label = document.createElement("label");
    label.style.cssText = "display: block; margin: 1em";
    label.append(checkbox, " Forget what happens in private windows (changing this restarts the extension)");
    document.body.append(label);
  };

  if (location.pathname === settings.switchPage) addEventListener("load", addCheckbox);
}
