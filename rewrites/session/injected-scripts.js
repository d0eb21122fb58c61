// Content scripts that the extension injects or registers at run time can write to storage too, so the runtime
// goes before them, as it does before those in the manifest.
"use strict";

{
  const RUNTIME = "/incognify/session/content-scripts.js";
  const hasApi = (/** @type {{ world?: string }} */ script) => (script.world ?? "ISOLATED") === "ISOLATED";

  if (incognify.side === "private") {
    incognify.answer(/^scripting\.executeScript$/, async (call, [injection]) => {
      const { target, injectImmediately } = injection;
      if (hasApi(injection)) await call({ target, injectImmediately, files: [RUNTIME] });
      return call(injection);
    });

    incognify.answer(/^tabs\.executeScript$/, async (call, args) => {
      await call(...args.slice(0, -1), { ...args.at(-1), code: undefined, file: RUNTIME });
      return call(...args);
    });
  } else {
    // What the normal side registers also runs in private tabs.
    incognify.answer(/^scripting\.(register|update)ContentScripts$/, async (call, [scripts], path) => {
      const current = path.includes("update") ? await incognify.native.scripting.getRegisteredContentScripts() : [];
      const withRuntime = (/** @type {any} */ script) => {
        const needsRuntime = script.js?.length && hasApi({ ...current.find(({ id }) => id === script.id), ...script });
        return needsRuntime ? { ...script, js: [RUNTIME, ...script.js] } : script;
      };
      return call(scripts.map(withRuntime));
    });
  }

  incognify.answer(/^scripting\.getRegisteredContentScripts$/, async (call, args) =>
    (await call(...args)).map((/** @type {any} */ script) =>
      script.js ? { ...script, js: script.js.filter((/** @type {string} */ file) => !`/${file}`.endsWith(RUNTIME)) } : script,
    ),
  );

  incognify.answer(/^contentScripts\.register$/, (call, [script]) =>
    call(script.js?.length && hasApi(script) ? { ...script, js: [{ file: RUNTIME }, ...script.js] } : script),
  );
}
