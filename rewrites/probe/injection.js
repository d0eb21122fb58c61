/* exported probeInjection */

/**
 * Sends the probe ahead of content scripts that the manifest does not declare, and keeps it out of
 * the manifest that the extension reads.
 *
 * @param {Probe} probe
 * @param {string} file The probe's own path in the package.
 */
function probeInjection(probe, file) {
  // The extension's own call fails in the same way, and reports it.
  const ignoreFailure = () => void probe.apis.map((api) => api.runtime.lastError);
  const isIsolated = (/** @type {any} */ details) => details && details.world !== "MAIN";

  probe.wrapApi("runtime.getManifest", (call, args) => {
    const manifest = call(args);
    const lists = [manifest.background?.scripts, ...(manifest.content_scripts ?? []).map((/** @type {any} */ it) => it.js)];
    for (const list of lists) if (list?.[0]?.endsWith(file)) list.shift();
    return manifest;
  });

  probe.wrapApi("tabs.executeScript", (call, args) => {
    const at = args.findIndex((arg) => arg?.file || arg?.code);
    if (at < 0) return call(args);
    call([...args.slice(0, at), { ...args[at], code: undefined, file: `/${file}` }, ignoreFailure]);
    return call(args);
  });

  probe.wrapApi("scripting.executeScript", (call, args) => {
    const { target, injectImmediately } = args[0] ?? {};
    if (isIsolated(args[0])) call([{ target, injectImmediately, files: [file] }, ignoreFailure]);
    return call(args);
  });

  probe.wrapApi("scripting.registerContentScripts", (call, [scripts, ...rest]) => {
    const withProbe = (/** @type {any} */ script) =>
      isIsolated(script) && script.js ? { ...script, js: [file, ...script.js] } : script;
    return call([Array.isArray(scripts) ? scripts.map(withProbe) : scripts, ...rest]);
  });

  probe.wrapApi("contentScripts.register", (call, [script, ...rest]) =>
    call([isIsolated(script) && script.js ? { ...script, js: [{ file: `/${file}` }, ...script.js] } : script, ...rest]),
  );
}
