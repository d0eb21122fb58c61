/* exported probeInjection */

/**
 * Sends the probe ahead of content scripts that the manifest does not declare, and keeps it out of
 * the manifest that the extension reads.
 *
 * @param {Probe} probe
 * @param {string} file The probe's own path in the package.
 */
function probeInjection(probe, file) {
  const isIsolated = (/** @type {any} */ details) => details && details.world !== "MAIN";

  /**
   * Makes the extension's call once the probe's is over. A browser reads a file before it injects
   * it, so a function or a shorter file would otherwise get there first.
   * @param {(args: any[]) => any} call
   * @param {any[]} probeArgs
   * @param {any[]} args
   */
  function afterProbe(call, probeArgs, args) {
    const { promise, resolve } = Promise.withResolvers();
    // Reading the error silences it. The extension's own call fails in the same way, and reports it.
    call([...probeArgs, () => resolve(probe.apis.map((api) => api.runtime.lastError))]);
    const result = promise.then(() => call(args));
    return typeof args.at(-1) === "function" ? undefined : result;
  }

  probe.wrapApi("runtime.getManifest", (call, args) => {
    const manifest = call(args);
    const lists = [manifest.background?.scripts, ...(manifest.content_scripts ?? []).map((/** @type {any} */ it) => it.js)];
    for (const list of lists) if (list?.[0]?.endsWith(file)) list.shift();
    return manifest;
  });

  probe.wrapApi("tabs.executeScript", (call, args) => {
    const at = args.findIndex((arg) => arg?.file || arg?.code);
    if (at < 0) return call(args);
    return afterProbe(call, [...args.slice(0, at), { ...args[at], code: undefined, file: `/${file}` }], args);
  });

  probe.wrapApi("scripting.executeScript", (call, args) => {
    const { target, injectImmediately } = args[0] ?? {};
    return isIsolated(args[0]) ? afterProbe(call, [{ target, injectImmediately, files: [file] }], args) : call(args);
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
