// The extension reads the manifest and the permissions that its author wrote.
"use strict";

{
  incognify.adapt(/^runtime\.getManifest$/, (call) => () => {
    const manifest = call();
    const isAuthors = (/** @type {string} */ file) => !file.includes("incognify/session/");
    for (const entry of manifest.content_scripts ?? []) if (entry.js) entry.js = entry.js.filter(isAuthors);
    if (manifest.background?.scripts) manifest.background.scripts = manifest.background.scripts.filter(isAuthors);
    if (settings.addsBackground) delete manifest.background;
    if (settings.addsOptions) delete manifest.options_ui;
    if (settings.addsSplit) delete manifest.incognito;
    if (settings.wasSpanning) manifest.incognito = "spanning";
    if (settings.addsStorage) manifest.permissions.splice(manifest.permissions.indexOf("storage"), 1);
    if (settings.addsPermissions && settings.browser === "chromium") delete manifest.permissions;
    if (settings.apiScript) manifest.user_scripts.api_script = incognify.native.runtime.getURL(settings.apiScript);
    return manifest;
  });

  if (settings.addsStorage) {
    // Code that tests for the API must find what it found before.
    incognify.adapt(new RegExp("^storage$"), () => undefined);
    incognify.answer(/^permissions\.getAll$/, async (call) => {
      const all = await call();
      return { ...all, permissions: all.permissions.filter((/** @type {string} */ name) => name !== "storage") };
    });
    incognify.answer(/^permissions\.contains$/, (call, [wanted]) => !wanted.permissions?.includes("storage") && call(wanted));
  }
}
