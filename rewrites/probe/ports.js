/* exported probePorts */

/**
 * Takes the listeners off a port once it is disconnected. Firefox holds on to them for as long as
 * the background lives, and through them to the sender's address. The extension cannot reach that
 * any more, so a search of its memory must not find it.
 *
 * It also reports what is posted.
 *
 * @param {Probe} probe
 * @param {ProbeEffects} effects
 */
function probePorts(probe, effects) {
  const watched = new WeakSet();
  /** @type {WeakMap<Function, Function>} */
  const standIns = new WeakMap();

  for (const name of ["onConnect", "onConnectExternal"]) {
    for (const method of ["addListener", "removeListener", "hasListener"]) {
      probe.wrapApi(`runtime.${name}.${method}`, (call, [listener]) => call([standInFor(listener)]));
    }
  }
  probe.wrapApi("tabs.connect", (call, args) => watch(call(args)));
  probe.wrapApi("runtime.connect", (call, args) => notePosts(call(args)));

  /** @param {any} port */
  function notePosts(port) {
    probe.wrap(port, "postMessage", (call, args) => (effects.note("port.postMessage", args), call(args)));
    return port;
  }

  /** @param {any} listener */
  function standInFor(listener) {
    if (typeof listener === "function" && !standIns.has(listener)) {
      standIns.set(listener, (/** @type {unknown} */ port) => listener(watch(port)));
    }
    return standIns.get(listener) ?? listener;
  }

  /** @param {any} port */
  function watch(port) {
    if (watched.has(port)) return port;
    watched.add(port);
    /** @type {(() => void)[]} */
    const removals = [];
    const release = () => probe.realSetTimeout(() => removals.forEach((remove) => remove()));
    for (const event of [port.onMessage, port.onDisconnect]) {
      probe.wrap(event, "addListener", (call, args) => (removals.push(() => event.removeListener(args[0])), call(args)));
    }
    probe.wrap(port, "disconnect", (call, args) => (release(), call(args)));
    port.onDisconnect.addListener(release);
    return notePosts(port);
  }
}
