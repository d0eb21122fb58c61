/* exported probeTargets */

/**
 * Tells which calls ask the browser to keep nothing. What is found on disk is then another call's.
 *
 * @param {Probe} probe
 * @param {ProbeNeedles} needles
 */
function probeTargets(probe, needles) {
  // Taken now, since the extension may put something else in their place.
  const [getTab, getWindow] = ["tabs", "windows"].map((path) => probe.namespaces(path).map((it) => it.get?.bind(it))[0]);
  /** @type {Record<string, ((id: number) => Promise<any>) | undefined>} */
  const lookUps = { "sessions.setTabValue": getTab, "sessions.setWindowValue": getWindow };

  /**
   * The cache is keyed by address, and holds the answers to `GET`.
   * @param {any} request An address or a `Request`.
   * @param {any} [options]
   */
  function staysOutOfCache(request, options) {
    const { method = request?.method ?? "GET", cache = request?.cache } = options ?? {};
    return !/^get$/i.test(method) || cache === "no-store" || needles.find(request?.url ?? String(request)).length === 0;
  }

  /** @type {Record<string, ((args: any[]) => boolean) | undefined>} */
  const fleeting = {
    fetch: ([request, options]) => staysOutOfCache(request, options),
    "XMLHttpRequest.open": ([method, address]) => staysOutOfCache(address, { method }),
    "Navigator.sendBeacon": () => true,
    "cookies.set": ([cookie]) => !cookie?.expirationDate || ["1", "firefox-private"].includes(cookie.storeId),
    "downloads.download": ([options]) => Boolean(options?.incognito),
  };

  return {
    /** @type {(path: string, args: any[]) => boolean} */
    isFleeting: (path, args) => fleeting[path]?.(args) ?? false,

    /**
     * Makes a call, and tells `takeBack` if it fails or goes to a private tab or window.
     * @param {string} path
     * @param {(args: any[]) => any} call
     * @param {any[]} args
     * @param {() => void} takeBack
     */
    callForSession(path, call, args, takeBack) {
      const ifPrivate = (/** @type {any} */ target) => void (target?.incognito && takeBack());
      if (Number.isInteger(args[0]) && args[0] >= 0) lookUps[path]?.(args[0]).then(ifPrivate, () => {});
      return probe.follow((args) => probe.onFailure(call, args, takeBack), args, ifPrivate);
    },
  };
}
