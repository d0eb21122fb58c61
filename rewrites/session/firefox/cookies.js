// The private side works on the private cookie store, and the normal side does not see it.
"use strict";

{
  const PRIVATE_STORE = "firefox-private";
  /** @param {string} [storeId] @returns {Side} */
  const sideOf = (storeId) => (storeId === PRIVATE_STORE ? "private" : "normal");

  incognify.divide(/^cookies\.onChanged$/, ([{ cookie }]) => sideOf(cookie.storeId));

  incognify.answer(/^cookies\.getAllCookieStores$/, async (call) =>
    (await call()).filter((/** @type {{ id: string }} */ store) => sideOf(store.id) === incognify.side),
  );

  incognify.answer(/^cookies\.(get|getAll|set|remove)$/, (call, [details], path) => {
    if (incognify.side === "private") return call({ ...details, storeId: PRIVATE_STORE });
    // The default is the caller's store, and a page on the normal side may be in a private window.
    if (!details?.storeId && incognify.native.extension.inIncognitoContext)
      return call({ ...details, storeId: "firefox-default" });
    if (sideOf(details?.storeId) === "normal") return call(details);
    return path === "cookies.getAll" ? [] : null;
  });
}
