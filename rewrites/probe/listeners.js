/* exported probeListeners */

/**
 * Reports the text of each listener for an event that can be a private window's. That finds the
 * listener in its file, for a guard, even if the code builds the event's name at run time.
 *
 * @param {Probe} probe
 */
function probeListeners(probe) {
  if (probe.isContentScript) return;
  const LONGEST = 50_000;
  const { toString } = Function.prototype;
  const reported = new Set();
  for (const path of probe.table.privateEvents) {
    probe.wrapApi(`${path}.addListener`, (call, args) => {
      const source = typeof args[0] === "function" ? toString.call(args[0]) : "";
      if (source && source.length <= LONGEST && !reported.has(path + source)) {
        reported.add(path + source);
        probe.report({ event: "listener", path, source });
      }
      return call(args);
    });
  }
}
