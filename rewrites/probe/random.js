/* exported probeRandom */

/**
 * Notes the random ids that the extension makes. They differ in every run, as a ciphertext does,
 * and hold nothing.
 *
 * @param {Probe} probe
 */
function probeRandom(probe) {
  const MOST = 200;
  /** @type {(number | string)[]} */
  const recent = [];
  let lastDraw = 0;
  /** @type {ProbeHandler} */
  const note = (call, args) => {
    lastDraw = probe.realNow();
    const value = call(args);
    if (recent.push(value) > MOST) recent.shift();
    return value;
  };
  probe.wrap(Math, "random", note);
  probe.wrap(probe.scope.crypto, "randomUUID", note);

  /** Whether what is written now may have been picked by chance. */
  const hasJustDrawn = () => probe.realNow() < lastDraw + 500;

  const withoutRandomIds = (/** @type {string} */ text) => {
    if (recent.length === 0) return text;
    const spellings = recent.flatMap((it) => (typeof it === "number" ? [it.toString(36), it.toString(16)] : it)).join();
    /** An id may begin with something else. Digits alone may be any number. @param {string} word */
    const withoutId = (word) => {
      if (!/[a-z]/.test(word) || !spellings.includes(word.slice(-6))) return word;
      return `${word.slice(0, [...word].findIndex((_, at) => spellings.includes(word.slice(at))))}random`;
    };
    return text.replace(/[\da-f-]{36}|[\da-z]{6,}/g, withoutId);
  };

  return { hasJustDrawn, withoutRandomIds };
}
