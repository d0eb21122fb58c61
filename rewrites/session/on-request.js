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

  /** The bookmarks that were not made, by id. Their callers go on to use them. @type {Map<string, any>} */
  const unsaved = new Map();
  let count = 0;

  incognify.answer(new RegExp(`^(${settings.onRequest?.join("|")})$`), (call, args, path) => {
    const isAsked = !settings.changesUnasked && (openPages > 0 || Date.now() < until);
    if (isAsked && !unsaved.has(args[0]) && !unsaved.has(args.at(-1)?.parentId)) return (allow(), call(...args));
    if (!/^bookmarks\.(create|update|move)$/.test(path)) return void unsaved.delete(args[0]);
    const isNew = path === "bookmarks.create";
    // Firefox takes only ids of twelve characters.
    const id = isNew ? `unsaved${String(++count).padStart(5, "0")}` : args[0];
    const bookmark = { title: "", ...unsaved.get(id), ...args.at(-1), id };
    if (isNew || unsaved.has(id)) unsaved.set(id, bookmark);
    return { ...bookmark };
  });

  incognify.answer(/^bookmarks\.(get|getChildren|getSubTree)$/, (call, [id], path) => {
    if (!unsaved.has(id)) return call(id);
    const children = [...unsaved.values()].filter((it) => it.parentId === id).map((it) => ({ ...it }));
    if (path === "bookmarks.getChildren") return children;
    return [{ ...unsaved.get(id), ...(path === "bookmarks.getSubTree" && { children }) }];
  });
}
