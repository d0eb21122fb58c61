/* exported probeShadows */

/**
 * Leaves the extension's shadow trees open, so that the driver can read what they show and work
 * their controls.
 *
 * @param {Probe} probe
 */
function probeShadows(probe) {
  probe.wrap(probe.scope.Element?.prototype, "attachShadow", (call, [options]) => call([{ ...options, mode: "open" }]));
}
