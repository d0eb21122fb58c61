/* exported ProbeRecorder */

/**
 * Logs the operations of scripts that `src/symbolic/instrument.rs` has rewritten, each with its
 * operands and result. They call `$i$(code, value)`, where the code is eight times the number of
 * the operation, plus the place of an operand, or plus 7 for the result.
 *
 * Scripts that log all their values call `$v$` instead, and each call is an entry of its own.
 */
class ProbeRecorder {
  /** Whether any script of this context is instrumented for exploring. */
  isOn = false;

  /** Of one operation, and of all, until the next `restart`. Loops would fill any log. */
  static #MOST_EACH = 24;
  static #MOST_IN_ALL = 20_000;
  static #LONGEST_LIST = 16;
  static #LONGEST_TEXT = 500;

  /** The same where all values are logged, with the whole counted in characters. */
  static #MOST_VALUES_EACH = 400;
  static #MOST_CHARACTERS = 1_000_000;
  static #LONGEST_LIST_OF_VALUES = 64;

  #probe;
  #stringify = JSON.stringify;
  /** @type {Map<number, unknown[]>} */
  #operands = new Map();
  /** @type {Map<number, {turns: number, last: string, outcomes: number}>} */
  #seen = new Map();
  /** @type {unknown[][]} */
  #entries = [];
  /** How often each code of `$v$` has been called. @type {Map<number, number>} */
  #turns = new Map();
  #count = 0;
  #isBusy = false;

  /** @param {Probe} probe */
  constructor(probe) {
    this.#probe = probe;
    probe.scope.$i$ = (/** @type {number} */ code, /** @type {unknown} */ value) => {
      const site = code >> 3;
      if ((code & 7) === 7) this.#record(site, value);
      else if (this.#operands.has(site)) /** @type {unknown[]} */ (this.#operands.get(site))[code & 7] = value;
      else this.#operands.set(site, Object.assign([], { [code & 7]: value }));
      return value;
    };
    probe.scope.$v$ = (/** @type {number} */ code, /** @type {unknown} */ value, withKeys = false) => {
      this.#recordValue(code, value, withKeys);
      return value;
    };
  }

  /** Lets every operation be logged again. */
  restart() {
    this.#seen.clear();
    this.#operands.clear();
    this.#turns.clear();
    this.#count = 0;
  }

  /**
   * @param {number} site
   * @param {unknown} result
   */
  #record(site, result) {
    this.isOn = true;
    let seen = this.#seen.get(site);
    if (!seen) this.#seen.set(site, (seen = { turns: 0, last: "", outcomes: 0 }));
    const outcome = result ? 1 : 2;
    const isFull = seen.turns++ >= ProbeRecorder.#MOST_EACH || this.#count >= ProbeRecorder.#MOST_IN_ALL;
    // Looking at a value may run a getter of the extension's.
    if ((isFull && seen.outcomes & outcome) || this.#isBusy) return;
    seen.outcomes |= outcome;
    this.#isBusy = true;
    const longest = ProbeRecorder.#LONGEST_LIST;
    const operands = Array.from(this.#operands.get(site) ?? [], (it) => ProbeRecorder.#describe(it, true, longest));
    const entry = [site, ProbeRecorder.#describe(result, false, longest), ...operands];
    this.#isBusy = false;
    const text = this.#stringify(entry);
    if (text === seen.last) return;
    seen.last = text;
    this.#count++;
    this.#add(entry);
  }

  /**
   * An entry without a value says that its code is logged no more.
   * @param {number} code
   * @param {unknown} value
   * @param {boolean} withKeys
   */
  #recordValue(code, value, withKeys) {
    const turns = this.#turns.get(code) ?? 0;
    if (this.#isBusy || turns === Infinity) return;
    const isFull = turns === ProbeRecorder.#MOST_VALUES_EACH || this.#count > ProbeRecorder.#MOST_CHARACTERS;
    this.#turns.set(code, isFull ? Infinity : turns + 1);
    if (isFull) return this.#add([code]);
    this.#isBusy = true;
    const entry = [code, ProbeRecorder.#describe(value, withKeys, ProbeRecorder.#LONGEST_LIST_OF_VALUES)];
    this.#isBusy = false;
    this.#count += this.#stringify(entry).length;
    this.#add(entry);
  }

  /** @param {unknown[]} entry */
  #add(entry) {
    // A popup may be gone before its next task.
    if (this.#entries.push(entry) === 1) Promise.resolve().then(() => this.#flush());
  }

  #flush() {
    const { page, realNow } = this.#probe;
    this.#probe.report({ event: "ran", time: realNow(), page, entries: this.#entries.splice(0) });
  }

  /**
   * @param {any} value
   * @param {boolean} withKeys
   * @param {number} longest Of a list.
   * @returns {unknown}
   */
  static #describe(value, withKeys, longest) {
    if (value == null) return null;
    if (typeof value === "string") return value.length > this.#LONGEST_TEXT ? {} : value.toWellFormed();
    if (typeof value === "number" || typeof value === "boolean") return value;
    try {
      const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
      if (tag === "RegExp") return { source: value.source, flags: value.flags };
      if (tag === "URLSearchParams") return { query: String(value) };
      if (tag === "Promise") return { promise: true };
      if (tag === "Array" || tag === "Set") return this.#list(value, longest);
      if (tag === "Map") return this.#list(value.keys(), longest);
      if (typeof value === "object" && value.length === 0) return [];
      if (tag === "Object" && withKeys) return this.#list(Object.keys(value), longest);
    } catch {
      // The operation that is being watched will fail on this value itself.
    }
    return {};
  }

  /**
   * @param {Iterable<unknown>} items
   * @param {number} longest
   */
  static #list(items, longest) {
    const list = [];
    for (const item of items) {
      if (list.push(typeof item === "object" ? null : this.#describe(item, false, 0)) === longest) break;
    }
    return list;
  }
}
