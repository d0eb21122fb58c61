/* exported probeCheckpoints */

/**
 * Reports the checkpoints of `src/script/checkpoint.rs` that are passed, each once until the
 * returned function is called.
 *
 * @param {Probe} probe
 */
function probeCheckpoints(probe) {
  const passed = new Set();
  Object.defineProperty(probe.scope, "incognifyPassed", {
    value(/** @type {number} */ checkpoint) {
      if (!passed.has(checkpoint)) probe.report({ event: "passed", checkpoint, side: probe.side });
      passed.add(checkpoint);
    },
  });
  return () => passed.clear();
}
