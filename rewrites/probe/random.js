/* global toJson, withoutRandomUuids */
/* exported probeRandom */

/**
 * Notes the random ids that the extension makes. They differ in every run, as a ciphertext does,
 * and hold nothing.
 *
 * @param {Probe} probe
 * @param {ProbeNeedles} needles
 */
function probeRandom(probe, needles) {
  const MOST = 200;
  const MOMENT = 500;
  const DAY = 86_400_000;
  /** @type {(number | string)[]} */
  const recent = [];
  const unnotedRandom = Math.random;
  let lastDraw = 0;
  /** When each needle last went into a hash or a cipher. @type {Map<number, number>} */
  const digests = new Map();

  /** @type {ProbeHandler} */
  const note = (call, args) => {
    lastDraw = probe.realNow();
    const value = call(args);
    if (typeof value !== "object" && recent.push(value) > MOST) recent.shift();
    return value;
  };
  probe.wrap(Math, "random", note);
  for (const name of ["randomUUID", "getRandomValues"]) probe.wrap(probe.scope.crypto, name, note);

  /** @type {ProbeHandler} */
  const noteDigest = (call, args) => {
    for (const needle of needles.find(args)) digests.set(needle, probe.realNow());
    return call(args);
  };
  probe.wrap(TextEncoder.prototype, "encode", noteDigest);
  for (const name of ["digest", "encrypt", "sign"]) probe.wrap(probe.scope.SubtleCrypto?.prototype, name, noteDigest);

  /** Whether what is written now may have been picked by chance. */
  const hasJustDrawn = () => probe.realNow() < lastDraw + MOMENT;

  /** The needles that it may be a hash or a ciphertext of. Deriving a key can take a while. */
  const justDigested = () => [...digests].filter(([, at]) => probe.realNow() < at + 4 * MOMENT).map(([needle]) => needle);

  /** JSON in base64, whose parts can then be told apart. @param {string} word */
  function decoded(word) {
    try {
      return `encoded ${toJson(toJson(JSON.parse(atob(word)))).slice(1, -1)}`;
    } catch {
      return word;
    }
  }

  /** @param {string} word */
  const isTime = (word) => Math.abs(parseInt(word, 36) - probe.realNow()) < DAY;

  /** In base 36, one or several in a row. @type {(whole: string, escape: string | undefined, word: string) => string} */
  const withoutTimes = (whole, escape, word) => (word.length >= 8 && word.match(/.{1,8}/g)?.every(isTime) ? `${escape ?? ""}time` : whole);

  const withoutRandomIds = (/** @type {string} */ json) => {
    // Libraries put such an id together from many draws.
    const drawn = lastDraw && digests.size === 0 ? withoutRandomUuids(json) : json;
    const text = drawn.replace(/(?<=")(eyJ|W3s|WyJ)[\w+/]{8,}=*(?=")/g, decoded).replace(/(\\[nrt])?([\da-z]+)/gi, withoutTimes);
    if (recent.length === 0) return text;
    const spellings = recent.flatMap((it) => (typeof it === "number" ? [it.toString(36), it.toString(16)] : it)).join();
    /** An id may begin with something else. Digits alone may be any number. @param {string} word */
    const withoutId = (word) => {
      if (!/[a-z]/.test(word) || !spellings.includes(word.slice(-6))) return word;
      return `${word.slice(0, [...word].findIndex((_, at) => spellings.includes(word.slice(at))))}random`;
    };
    return text.replace(/[\da-f-]{36}|[\da-z]{6,}/g, withoutId);
  };

  return { hasJustDrawn, justDigested, unnotedRandom, withoutRandomIds };
}
