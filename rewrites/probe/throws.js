/* exported probeThrows */

/**
 * Reports what a listener for messages throws. A browser hands that to the sender in place of an
 * answer, without its stack, so the console never says where it came from. Firefox takes the
 * rejection of any listener's promise in the same way.
 *
 * @param {Probe} probe
 */
function probeThrows(probe) {
  /** @type {WeakMap<Function, Function>} */
  const standIns = new WeakMap();

  for (const event of location.protocol === "moz-extension:" ? probe.table.privateEvents : ["runtime.onMessage"]) {
    for (const method of ["addListener", "removeListener", "hasListener"]) {
      probe.wrapApi(`${event}.${method}`, (call, args) => {
        return call(typeof args[0] === "function" ? args.with(0, standInFor(args[0])) : args);
      });
    }
  }

  /**
   * No proxy, since Firefox cannot call one.
   * @param {Function} listener
   */
  function standInFor(listener) {
    const standIn = (/** @type {unknown[]} */ ...args) => {
      try {
        const answer = listener(...args);
        return answer instanceof Promise ? answer.catch(rethrow) : answer;
      } catch (error) {
        return rethrow(error);
      }
    };
    if (!standIns.has(listener)) standIns.set(listener, standIn);
    return standIns.get(listener);
  }

  /** @param {any} error */
  function rethrow(error) {
    if (typeof error?.stack === "string") probe.report({ event: "threw", kind: String(error.name), stack: error.stack });
    throw error;
  }
}
