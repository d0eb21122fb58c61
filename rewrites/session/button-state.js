// The toolbar button is enabled or disabled for all windows at once. The private side does that for its own tabs.
"use strict";

if (incognify.side === "private") {
  let hasDiffered = false;

  incognify.answer(/^(action|browserAction)\.(enable|disable)$/, async (call, [tabId], path) => {
    if (tabId != null) return call(tabId);
    const isEnabled = incognify.nativeAt(path.replace(/\w+$/, "isEnabled"));
    // A tab's own state would override a declarative rule, so it gets one only where that is needed.
    hasDiffered ||= (await (settings.browser === "firefox" ? isEnabled({}) : isEnabled())) !== path.endsWith(".enable");
    const tabs = hasDiffered ? await incognify.native.tabs.query({}) : [];
    await Promise.allSettled(tabs.filter(({ incognito }) => incognito).map(({ id }) => call(id)));
  });
}
