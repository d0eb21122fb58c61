/* exported ProbeNeedles */

/**
 * Finds markers in values. It knows them only backwards and reports them by number, so that a
 * search of the disk or of memory never finds the probe's own copy.
 */
class ProbeNeedles {
  #needles;

  /** The needles' numbers, by their last characters. @type {(number[] | undefined)[]} */
  #byEnding = new Array(1 << 15);

  /** @param {string[]} backwards */
  constructor(backwards) {
    this.#needles = backwards;
    backwards.forEach((needle, number) => {
      const ending = [2, 1, 0].reduce((ending, at) => ProbeNeedles.#roll(ending, needle, at), 0);
      (this.#byEnding[ending] ??= []).push(number);
    });
  }

  /**
   * The numbers of the needles in `root`, in keys as well as values.
   * @param {unknown} root
   * @param {{bodies: Promise<string>[], opaque: boolean}} [seen] Gets the content of blobs and
   *   responses, which takes time to read, and whether anything looks encrypted.
   */
  find(root, seen) {
    /** @type {Set<number>} */
    const found = new Set();
    const values = new Set([root]);
    for (const value of values) {
      if (typeof value === "string") this.#findInText(value, found);
      if (seen) seen.opaque ||= ProbeNeedles.#isOpaque(value);
      if (typeof value !== "object" || value === null) continue;
      try {
        for (const part of ProbeNeedles.#parts(value, seen?.bodies)) values.add(part);
      } catch {
        // The call that is being watched will fail on this value itself.
      }
    }
    return [...found];
  }

  /**
   * @param {string} text
   * @param {Set<number>} found
   */
  #findInText(text, found) {
    for (let end = 0, ending = 0; end < text.length; end++) {
      ending = ProbeNeedles.#roll(ending, text, end);
      const numbers = this.#byEnding[ending];
      if (!numbers) continue;
      for (const number of numbers) {
        const needle = this.#needles[number];
        let same = 0;
        // Bit 32 is the case of a letter.
        while (same < needle.length && (needle.charCodeAt(same) | 32) === (text.charCodeAt(end - same) | 32)) same++;
        if (same === needle.length) found.add(number);
      }
    }
  }

  /**
   * Binary data, base64, hex or a list of bytes.
   * @param {unknown} value
   */
  static #isOpaque(value) {
    if (typeof value === "string") return /[^\s\P{Cc}]|(?=[a-z]*\d)[a-z\d+/]{32}/iu.test(value.slice(0, 500));
    return Array.isArray(value) && value.length >= 16 && value.every((it) => typeof it === "number" && it === (it & 255));
  }

  /**
   * Five bits of each of the last three characters.
   * @param {number} ending
   * @param {string} text
   * @param {number} at
   */
  static #roll(ending, text, at) {
    return ((ending << 5) | (text.charCodeAt(at) & 31)) & 0x7fff;
  }

  /**
   * Goes by tag, since `instanceof` fails for objects from another frame.
   * @param {any} value
   * @param {Promise<string>[] | undefined} bodies
   * @returns {Iterable<unknown>}
   */
  static #parts(value, bodies) {
    const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (tag === "Blob" || tag === "File") bodies?.push(value.text());
    if (tag === "Response") bodies?.push(value.clone().text());
    if (tag === "Map" || tag === "Set") return value;
    if (tag === "URL" || tag === "URLSearchParams" || tag === "String") return [String(value)];
    if (tag === "Request" || tag === "Response") return [value.url];
    if (tag === "ArrayBuffer" || ArrayBuffer.isView(value)) return [new TextDecoder("latin1").decode(value)];
    return Array.isArray(value) ? value : Object.entries(value).flat();
  }
}
