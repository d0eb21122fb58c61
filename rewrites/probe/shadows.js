/* exported probeShadows */

/**
 * Leaves the extension's shadow trees open, so that the driver can read what they show and work
 * their controls.
 *
 * @param {Probe} probe
 */
function probeShadows(probe) {
  probe.wrapMethod("Element", "attachShadow", (call, [options]) => call([{ ...options, mode: "open" }]));
}
