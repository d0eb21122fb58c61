// In Manifest V2, a registered script lasts as long as the page that registered it. One that the normal instance
// already has must not run twice, and any other from the private side runs in private tabs only.
"use strict";

incognify.registrations = new Set();

incognify.answer(/^(contentScripts|userScripts)\.register$/, async (call, [script], path) => {
  const entry = { text: path + JSON.stringify(script) };
  if (incognify.side === "private") {
    const isShared = [...(incognify.background?.registrations ?? [])].some(({ text }) => text === entry.text);
    return isShared ? { unregister: async () => {} } : call({ ...script, cookieStoreId: "firefox-private" });
  }
  const registered = await call(script);
  incognify.registrations.add(entry);
  return {
    unregister() {
      incognify.registrations.delete(entry);
      return registered.unregister();
    },
  };
});
