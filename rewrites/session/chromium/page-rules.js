// Chromium saves declarativeContent rules, also an incognito instance's, and applies each instance's to its own tabs.
// So each private session starts from the normal rules, and the private side adds none of its own.
"use strict";

{
  const list = incognify.sharedRecord("page-rules");
  const event = () => incognify.nativeAt("declarativeContent").onPageChanged;

  if (incognify.side === "normal") {
    incognify.intercept(/^declarativeContent\.onPageChanged\.(add|remove)Rules$/, (call, args) => {
      call(...args);
      event().getRules((/** @type {object[]} */ rules) => list.update(() => rules));
    });
  } else {
    incognify.answer(/^declarativeContent\.onPageChanged\.addRules$/, (_, [rules]) => rules);
    incognify.answer(/^declarativeContent\.onPageChanged\.removeRules$/, () => undefined);
    incognify.onceInSession("page-rules", async () => {
      const rules = (await list.read()) ?? [];
      event().removeRules(undefined, () => event().addRules(rules, () => void incognify.native.runtime.lastError));
    });
  }
}
