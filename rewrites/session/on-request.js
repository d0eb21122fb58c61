// Bookmarks and the like are the user's to change, from any window. The private instance may change them just after
// the user has asked the extension for something, and not of its own accord. Where the extension also changes them
// by itself, the two cannot be told apart, and the instance changes none.
"use strict";

if (incognify.side === "private") {
  const PATIENCE_MS = 10_000;
  let until = 0;
  let openPages = 0;
  const allow = () => void (until = Date.now() + PATIENCE_MS);
  const isOwnPage = (/** @type {{ url?: string }} */ { url }) => url?.startsWith(incognify.native.runtime.getURL(""));

  incognify.rewriteEvent(/\.on(Clicked|ButtonClicked|Command|InputEntered)$/, (args) => (allow(), args));
  incognify.rewriteEvent(/^runtime\.onMessage$/, (args) => (isOwnPage(args[1]) && allow(), args));
  incognify.rewriteEvent(/^runtime\.onConnect$/, ([port]) => {
    if (isOwnPage(port.sender)) {
      openPages++;
      port.onDisconnect.addListener(() => openPages--);
    }
    return [port];
  });

  incognify.answer(new RegExp(`^(${settings.onRequest?.join("|")})$`), (call, args, path) => {
    if (!settings.changesUnasked && (openPages > 0 || Date.now() < until)) return (allow(), call(...args));
    // Its caller may go on to use the new bookmark.
    return /^bookmarks\.(create|update|move)$/.test(path) ? { id: "unsaved", ...args.at(-1) } : undefined;
  });
}
