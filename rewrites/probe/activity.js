/* exported probeActivity */

/**
 * Counts the extension as busy while it waits for the browser. The next step of a scenario, and
 * above all the next jump of the clock, waits for that, so no time-out beats the answer it guards.
 *
 * @param {Probe} probe
 */
function probeActivity(probe) {
  const { scope } = probe;

  /** @type {(patience?: number) => ProbeHandler} */
  const busy = (patience) => (call, args) => probe.follow(call, args, probe.begin(patience));

  // Many messages are never answered. A receiver that is working on one is busy itself.
  const messagePatience = 200;
  probe.wrapApi("runtime.sendMessage", busy(messagePatience));
  const namespaces = `storage.local storage.sync storage.session storage.managed tabs windows cookies history
    bookmarks sessions scripting webNavigation declarativeNetRequest offscreen`;
  for (const path of namespaces.split(/\s+/)) {
    for (const owner of probe.namespaces(path)) {
      for (const name of Object.keys(owner).filter((name) => !/^on[A-Z]/.test(name))) {
        probe.wrap(owner, name, busy(name === "sendMessage" ? messagePatience : undefined));
      }
    }
  }
  for (const name of ["getPlatformInfo", "getBrowserInfo", "getContexts"]) probe.wrapApi(`runtime.${name}`, busy());
  for (const name of ["action", "browserAction", "pageAction"]) probe.wrapApi(`${name}.openPopup`, busy(1000));

  // In a content script these are the page's.
  if (probe.isContentScript) return;
  /** @type {[owner: unknown, methods: string][]} */
  const promising = [
    [scope, "fetch"],
    [scope.Response?.prototype, "text json arrayBuffer blob"],
    [scope.Blob?.prototype, "text arrayBuffer"],
    [scope.Cache?.prototype, "put add addAll match keys delete"],
    [scope.CacheStorage?.prototype, "open match keys"],
    [scope.SubtleCrypto?.prototype, "digest encrypt decrypt sign importKey deriveKey generateKey"],
    [scope.WebAssembly, "compile compileStreaming instantiate instantiateStreaming"],
  ];
  for (const [owner, methods] of promising) {
    for (const method of methods.split(" ")) probe.wrap(owner, method, busy());
  }

  /** @type {[owner: unknown, method: string, endings: string[]][]} */
  const eventful = [
    [scope.IDBFactory?.prototype, "open", ["success", "error", "blocked"]],
    [scope.IDBDatabase?.prototype, "transaction", ["complete", "abort"]],
    [scope.XMLHttpRequest?.prototype, "send", ["loadend"]],
    [scope.FileReader?.prototype, "readAsArrayBuffer", ["loadend"]],
    [scope.FileReader?.prototype, "readAsDataURL", ["loadend"]],
    [scope.FileReader?.prototype, "readAsText", ["loadend"]],
  ];
  for (const [owner, method, endings] of eventful) {
    probe.wrap(owner, method, (call, args, self) => {
      const result = call(args);
      const target = result ?? self;
      // A synchronous request is over by now.
      if (target.readyState === 4) return result;
      const done = probe.begin();
      for (const ending of endings) target.addEventListener(ending, done);
      return result;
    });
  }
}
