// Works out which side this context serves, and which side a window or tab belongs to.
// Firefox has one background for both modes, so a second instance of it runs in a frame and serves private windows.
"use strict";

{
  const PRIVATE_MARK = "incognify-private";
  const { native, settings } = incognify;
  const ownOrigin = native.runtime.getURL("");

  /** @param {string} [url] */
  const isPrivateInstance = (url) => Boolean(url?.startsWith(ownOrigin) && url.split(/[?&#]/).includes(PRIVATE_MARK));
  /** @param {Window} view @returns {boolean} */
  const isInPrivateInstance = (view) =>
    view !== top && (isPrivateInstance(view.location.href) || isInPrivateInstance(view.parent));

  const isInOptionsPage = () => {
    try {
      return top?.location.pathname === settings.optionsPage;
    } catch {
      return false; // The top page is a web page.
    }
  };

  incognify.role = "page";
  if (native.extension.getBackgroundPage?.() === top) {
    const background = (incognify.background = /** @type {View} */ (top).incognify);
    // In permanent private mode the top page is private too, but it still serves no window.
    incognify.side = isInPrivateInstance(window) ? "private" : "normal";
    if (window === top) incognify.role = "host";
    if (incognify.side === "private") {
      if (parent === top) incognify.role = "private-instance";
      incognify.overlay = background.host.session?.overlay;
      background.host.session?.isolate?.(window);
    }
  } else if (isInOptionsPage()) {
    // Settings are meant to last, wherever they are made. This page sees no private data that it could save.
    incognify.side = "normal";
  }

  /** @type {Map<number, Side>} */
  const windows = incognify.background?.sides?.windows ?? new Map();

  /** Takes a tab or a window. @type {Runtime["sides"]["of"]} */
  const of = (thing) => {
    const side = thing.incognito ? "private" : "normal";
    windows.set(Number(thing.windowId ?? thing.id), side);
    return side;
  };

  incognify.sides = {
    PRIVATE_MARK,
    windows,
    isPrivateInstance,
    of,
    ofWindow: (id, ifGone) => windows.get(id) ?? native.windows.get(id).then(of, () => windows.get(id) ?? ifGone),
    ofFocus: () =>
      incognify.background?.host.isIdle() ? "normal" : native.windows.getLastFocused().then(of, () => "private"),
  };
}
