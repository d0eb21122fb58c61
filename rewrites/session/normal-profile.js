// The private side sees only half of the world, so it changes nothing in the normal profile.
"use strict";

if (incognify.side === "private") {
  const { native, answer } = incognify;
  const anyOf = (/** @type {string[]} */ paths) => new RegExp(`^(${paths.join("|")})$`);
  /** @param {string} path */
  const refuse = (path) => Promise.reject(new Error(`${path} is not available in a private window.`));

  // These succeed, and do nothing.
  if (settings.skipped) answer(anyOf(settings.skipped), () => undefined);
  if (settings.refused) answer(anyOf(settings.refused), (_call, _args, path) => refuse(path));

  // Nothing is known of any other function, such as one that a later browser adds.
  if (settings.known) {
    const known = anyOf(settings.known);
    incognify.adapt(/./, (member, path) =>
      typeof member !== "function" || known.test(path) || incognify.off ? member : () => refuse(path),
    );
  }

  // Chromium has neither for a private instance.
  if (settings.browser === "chromium") answer(/^(topSites\.get|sessions\.getDevices)$/, () => []);

  if (settings.browser === "firefox") {
    answer(/^contextualIdentities\.(update|remove)$/, (_, [id]) => native.contextualIdentities.get(id));
    // The answer says whether the setting has that value now.
    answer(/^(browserSettings|privacy|proxy)\.[\w.]+\.set$/, async (_, [{ value }], path) => {
      const { value: current } = await incognify.nativeAt(path.replace(/set$/, "get"))({});
      const wanted = Object(value) === value ? { ...current, ...value } : value;
      return JSON.stringify(wanted) === JSON.stringify(current);
    });
  }
}
