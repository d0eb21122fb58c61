/* global backwards */
/* exported probeDialogs */

/**
 * Answers the extension's dialogs as a user would who wants to go on. A headless browser dismisses
 * them. The returned function takes the text to answer with, backwards.
 *
 * @param {Probe} probe
 */
function probeDialogs(probe) {
  let answer = "";
  const dialogs = { alert() {}, confirm: () => true, prompt: () => backwards(answer) };
  for (const global of typeof document === "object" ? probe.globals : []) {
    for (const [name, dialog] of Object.entries(dialogs)) probe.replace(global, name, dialog);
  }
  return (/** @type {string} */ text) => void (answer = text);
}
