// Works out which side this context serves. Firefox has one background for both modes, so a second instance of it
// runs in a frame and serves private windows.
"use strict";

if (location.protocol === "moz-extension:") {
  /** @param {string} [url] */
  const isPrivateInstance = (url) => Boolean(url?.startsWith(location.origin) && /[?&]incognify-private\b/.test(url));
  /** @param {Window} view @returns {boolean} */
  const isInPrivateInstance = (view) =>
    view !== top && (isPrivateInstance(view.location.href) || isInPrivateInstance(view.parent));

  const isInOptionsPage = () => {
    try {
      if (settings.optionsTakeData && (top?.location.search || top?.location.hash)) return false;
      return top?.location.pathname === settings.optionsPage;
    } catch {
      // The top page is a web page.
      return false;
    }
  };

  incognify.isPrivateInstance = isPrivateInstance;
  incognify.role = "page";
  if (incognify.native.extension.getBackgroundPage?.() === top) {
    const background = (incognify.background = /** @type {View} */ (top).incognify);
    // In permanent private mode the top page is private too, but it still serves no window.
    incognify.side = isInPrivateInstance(window) ? "private" : "normal";
    if (window === top) incognify.role = "host";
    if (incognify.side === "private") {
      incognify.overlay = background.host.session?.overlay;
      if (parent === top) incognify.role = "private-instance";
      else if (settings.isolatesWebApis) background.host.session?.isolate?.(window);
    }
  } else if (settings.optionsPage && isInOptionsPage()) {
    // Settings are meant to last, wherever they are made. This page sees no private data that it could save.
    incognify.side = "normal";
  }
}
