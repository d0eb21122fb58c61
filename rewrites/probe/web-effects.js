/* exported probeWebEffects */

/**
 * Reports what the extension does through the web's own APIs.
 *
 * @param {Probe} probe
 * @param {ProbeEffects} effects
 */
function probeWebEffects(probe, effects) {
  const LARGEST_FILE = 1 << 20;
  const { scope } = probe;

  for (const path of probe.table.webEffects) {
    const [name, holder] = path.split(".").reverse();
    /** @type {ProbeHandler} */
    const noted = (call, args, self) => (effects.noteCall(path, [...args, ...linkOf(self)]), call(args));
    if (holder) probe.wrapMethod(holder, name, noted);
    for (const global of probe.globals.filter((it) => !holder && it[name])) {
      const watched = new Proxy(global[name], {
        apply: (target, self, args) => noted((args) => Reflect.apply(target, self, args), args, self),
        construct: (target, args, subclass) => noted((args) => Reflect.construct(target, args, subclass), args, null),
      });
      probe.replace(global, name, watched);
    }
  }

  // Once its listener has waited for something, an event is past being cancelled.
  for (const method of ["preventDefault", "stopPropagation", "stopImmediatePropagation"]) {
    probe.wrapMethod("Event", method, (call, args, event) => {
      const isTheUsers = event?.eventPhase && (event.target?.nodeType || event.target === scope.window);
      if (isTheUsers) effects.note("the handling of events", { [event.type]: method });
      const leaves = event?.type === "submit" || (event?.type === "click" && event.target?.closest?.("a[href]"));
      if (isTheUsers && leaves && method === "preventDefault" && probe.isContentScript && probe.isPrivate) {
        probe.report({ event: "protected", what: `a ${event.type === "submit" ? "form" : "link"} is no longer held back` });
      }
      return call(args);
    });
  }

  // A worker's code may have been repaired, and shows by what it does.
  probe.wrap(scope.URL, "createObjectURL", (call, args) => {
    if (args[0]?.size < LARGEST_FILE && !/script|^(image|audio|video)/.test(args[0].type)) args[0].text().then(noteFile);
    return call(args);
  });

  if (!probe.isContentScript) return;
  probe.wrap(scope.window, "postMessage", (call, args) => (effects.note("a message to the page", args[0]), call(args)));
  probe.wrapMethod("EventTarget", "dispatchEvent", (call, args, self) => {
    const isThePages = !self || self === scope.window || self.isConnected;
    if (isThePages) effects.note("an event for the page", { [args[0]?.type]: args[0]?.detail ?? null });
    return call(args);
  });

  /**
   * Where a click on the element leads, if it is a link.
   * @param {any} element
   */
  function linkOf(element) {
    return element?.localName === "a" ? [element.href.replace(/^blob:.*|(?<=-extension:)\/\/[^/]*/, ""), element.download] : [];
  }

  /**
   * By its lines, of which a repair may take the private ones away.
   * @param {string} text
   */
  function noteFile(text) {
    if (!text.includes("\ufffd")) effects.note("a file that the extension makes", /^[[{]/.test(text) ? text : text.split("\n"));
  }
}
