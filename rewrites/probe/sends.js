/* global backwards */
/* exported probeSends */

/**
 * Reports where each request is made.
 *
 * @param {Probe} probe
 * @param {ProbeEffects} effects
 */
function probeSends(probe, effects) {
  const { scope } = probe;

  for (const global of probe.globals) {
    probe.wrap(global, "fetch", (call, args) => {
      const [request, options] = args;
      const { method = request?.method, headers = request?.headers, credentials, body } = options ?? {};
      noteSend(request?.url ?? request, body, { method, headers, credentials });
      return call(args);
    });
    for (const name of ["WebSocket", "EventSource"].filter((name) => global[name])) {
      const watched = new Proxy(global[name], {
        construct: (target, args, subclass) => (noteSend(args[0]), Reflect.construct(target, args, subclass)),
      });
      probe.replace(global, name, watched);
    }
  }
  probe.wrap(scope.navigator, "sendBeacon", (call, args) => (noteSend(args[0], args[1]), call(args)));
  probe.wrap(scope.WebSocket?.prototype, "send", (call, args, self) => (noteSend(self.url, args[0], { isMessage: true }), call(args)));

  /** @type {WeakMap<object, {address: unknown, method: unknown, headers: Record<string, unknown>}>} */
  const opened = new WeakMap();
  const request = scope.XMLHttpRequest?.prototype;
  probe.wrap(request, "open", (call, args, self) => (opened.set(self, { method: args[0], address: args[1], headers: {} }), call(args)));
  probe.wrap(request, "setRequestHeader", (call, args, self) => (Object.assign(opened.get(self)?.headers ?? {}, { [args[0]]: args[1] }), call(args)));
  probe.wrap(request, "send", (call, args, self) => {
    const { address, ...details } = opened.get(self) ?? {};
    noteSend(address, args[0], details);
    return call(args);
  });

  // In a content script the prototype may be the page's.
  const image = !probe.isContentScript && scope.HTMLImageElement?.prototype;
  const source = image && Object.getOwnPropertyDescriptor(image, "src");
  if (source) {
    probe.wrap(source, "set", (call, args) => (noteSend(args[0]), call(args)));
    Reflect.defineProperty(image, "src", source);
  }

  /**
   * @param {unknown} address
   * @param {unknown} [body]
   * @param {{isMessage?: boolean, [more: string]: unknown}} [details] A message goes over a socket that is open already.
   */
  function noteSend(address, body, { isMessage = false, ...details } = {}) {
    const url = URL.canParse(String(address), location.href) && new URL(String(address), location.href);
    if (!url || !/^(http|ws)s?:$/.test(url.protocol)) return;
    url.hash = "";
    const start = backwards(typeof body === "string" ? body.slice(0, 200) : "");
    probe.report({ event: "send", url: backwards(url.href), message: isMessage, start, stack: probe.stack() });
    effects.note("request", [url.origin + url.pathname, url.searchParams, body, details]);
  }
}
