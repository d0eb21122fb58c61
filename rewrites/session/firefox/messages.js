// Keeps messages and ports on the side of their sender. A popup or sidebar has no tab that would tell its side,
// so pages in private windows label what they send, and the receiver takes the label off.
"use strict";

{
  const { native, sides } = incognify;
  const PORT_LABEL = /^incognify-(normal|private):/;

  /** @param {browser.runtime.MessageSender} sender @param {Side} [label] @returns {Audience} */
  const audienceOf = (sender, label) => {
    // The private instance must not hear itself.
    if (incognify.isPrivateInstance(sender.url) && incognify.role === "host") return "nobody";
    if (label && sender.url?.startsWith(native.runtime.getURL(""))) return label;
    return sender.tab ? sides.of(sender.tab) : incognify.isPrivateInstance(sender.url) ? "private" : "normal";
  };

  /** The private instance passes for the background page. @param {browser.runtime.MessageSender} sender */
  const disguise = (sender) => {
    if (incognify.isPrivateInstance(sender.url))
      sender.url = sender.url?.replace(/[?&]incognify-private/, "");
  };

  // All listeners of a context are given the same objects, and the first one changes them.
  /** @type {WeakMap<object, Audience>} */
  const audiences = new WeakMap();
  /** @param {browser.runtime.MessageSender} sender @param {Side} [label] */
  const remembered = (sender, label) =>
    audiences.get(sender) ?? /** @type {Audience} */ (audiences.set(sender, audienceOf(sender, label)).get(sender));

  const isInternal = (/** @type {any} */ message) => message?.incognifyStorage || message?.incognifyChanges;
  incognify.divide(/^runtime\.on(UserScript)?Message(External)?$/, ([message, sender]) =>
    isInternal(message) ? "nobody" : remembered(sender, message?.incognifySide),
  );
  incognify.rewriteEvent(/^runtime\.on(UserScript)?Message(External)?$/, ([message, sender, respond]) => {
    disguise(sender);
    return isInternal(message) ? null : [message?.incognifySide ? message.message : message, sender, respond];
  });

  incognify.divide(/^runtime\.on(UserScript)?Connect(External)?$/, ([port]) =>
    remembered(port.sender, port.name.match(PORT_LABEL)?.[1]),
  );
  incognify.rewriteEvent(/^runtime\.on(UserScript)?Connect(External)?$/, ([port]) => {
    disguise(port.sender);
    port.name = port.name.replace(PORT_LABEL, "");
    return [port];
  });

  if (settings.hasPages && incognify.role === "page" && (incognify.side === "private" || native.extension.inIncognitoContext)) {
    const isForUs = (/** @type {unknown} */ extensionId) => !extensionId || extensionId === native.runtime.id;

    incognify.answer(/^runtime\.sendMessage$/, (call, args) => {
      // With two arguments, Firefox takes an empty second one for the options.
      const isOptions = args[1] == null || (typeof args[1] === "object" && Object.keys(args[1]).length === 0);
      const [extensionId, message] = args.length > 2 || !isOptions ? args : [null, args[0]];
      return isForUs(extensionId) ? call({ incognifySide: incognify.side, message }) : call(...args);
    });

    incognify.intercept(/^runtime\.connect$/, (call, args) => {
      if (!isForUs(args.find((argument) => typeof argument === "string"))) return call(...args);
      const name = args.find((argument) => argument?.name)?.name ?? "";
      return Object.assign(call({ name: `incognify-${incognify.side}:${name}` }), { name });
    });
  }
}
