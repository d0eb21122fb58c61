// Hides the runtime's own storage keys from the extension, and keeps `clear` from removing them.
// On the private side the overlay does that.
"use strict";

if (incognify.side === "normal") {
  const areas = settings.reservedAreas;
  const isVisible = (/** @type {string} */ key) => !key.startsWith("incognify:");
  const visible = (/** @type {object} */ items) =>
    Object.fromEntries(Object.entries(items).filter(([key]) => isVisible(key)));

  // Not through `answer`, which steps aside when the protection is off: the switch itself must stay hidden.
  incognify.adapt(
    new RegExp(`^storage\\.(${areas})\\.(get|getKeys|clear)$`),
    (call, path) =>
      (/** @type {any[]} */ ...args) => {
        if (path.endsWith("getKeys")) return call().then((/** @type {string[]} */ keys) => keys.filter(isVisible));
        if (path.endsWith("get")) return args[0] == null ? call(null).then(visible) : call(...args);
        // Read first and put back afterwards, so that the clearing keeps its place among the extension's other calls.
        const area = incognify.nativeAt(path.replace(/\.clear$/, ""));
        return Promise.all([area.get(settings.reservedKeys), call()]).then(
          ([reserved]) => area.set(reserved),
        );
      },
    { isAsync: true },
  );

  incognify.rewriteEvent(new RegExp(`^storage\\.((${areas})\\.)?onChanged$`), ([changes, ...rest]) =>
    Object.keys(changes).some(isVisible) ? [visible(changes), ...rest] : null,
  );
}
