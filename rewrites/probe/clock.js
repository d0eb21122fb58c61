/* exported ProbeClock */

/**
 * @typedef {object} ProbeTimer
 * @property {number} due By the extension's clock.
 * @property {number} delay
 * @property {number} setAt How far ahead the clock was when it was set.
 * @property {boolean} repeats
 * @property {() => void} fire
 */

/**
 * @typedef {object} ProbeJump All times are milliseconds ahead of the real clock.
 * @property {number} from Where the other contexts' clocks are.
 * @property {number} to
 * @property {number | null} hurryBefore If given, timers that are not due by `to` fire once anyway:
 *   those that repeat, and those set before this time.
 * @property {boolean} isLate Whether questions about tabs wait for their pages from now on.
 */

/**
 * The extension's clock, which runs like the real one and can also jump ahead. Timers that are
 * jumped over fire in order, and `Date` and `performance.now` show each one its due time.
 */
class ProbeClock {
  /** Milliseconds ahead of the real clock. */
  ahead = 0;

  /** @type {Map<unknown, ProbeTimer>} */
  timers = new Map();

  #probe;
  #hasJumped = false;

  /** @param {Probe} probe */
  constructor(probe) {
    this.#probe = probe;
    this.#replaceDate();
    probe.wrap(performance, "now", (call, args) => call(args) + this.ahead);
    this.#replaceTimers();
  }

  now() {
    return this.#probe.realNow() + this.ahead;
  }

  /** @param {ProbeJump} jump */
  async jump({ from, to, hurryBefore }) {
    if (!this.#hasJumped) this.#catchUp(from);
    const end = this.#probe.realNow() + to;
    // A fast poll would fire thousands of times, so it gets a few turns, as after a computer's sleep.
    /** @type {Map<unknown, number>} */
    const turns = new Map();
    const waiting = new Set(this.timers.values());
    const kindOf = (/** @type {ProbeTimer} */ timer) => (waiting.has(timer) ? timer : timer.delay);
    const isDue = (/** @type {ProbeTimer} */ timer) => timer.due <= end && (turns.get(kindOf(timer)) ?? 0) < 3;
    for (let timer, left = waiting.size + 30; left > 0 && (timer = this.#earliest(isDue)); left--) {
      turns.set(kindOf(timer), (turns.get(kindOf(timer)) ?? 0) + 1);
      this.ahead = Math.min(to, Math.max(this.ahead, timer.due - this.#probe.realNow()));
      await this.#fire(timer);
    }
    this.ahead = to;
    if (hurryBefore !== null) await this.#hurry(hurryBefore);
  }

  /**
   * Reaches what is saved every so many minutes. The clock stays, so nothing expires by its date.
   * @param {number} before
   */
  async #hurry(before) {
    const hour = 3_600_000;
    const chosen = new Set(
      [...this.timers.values()].filter((timer) =>
        timer.repeats ? timer.delay <= 24 * hour : timer.delay <= hour && timer.setAt < before,
      ),
    );
    for (let timer; (timer = this.#earliest((timer) => chosen.has(timer))); chosen.delete(timer)) {
      await this.#fire(timer);
    }
  }

  /**
   * A new context starts at the real time, and none of its timers is due for catching up.
   * @param {number} ahead
   */
  #catchUp(ahead) {
    for (const timer of this.timers.values()) {
      timer.due += ahead;
      timer.setAt = ahead;
    }
    this.ahead = ahead;
    this.#hasJumped = true;
  }

  /** @param {(timer: ProbeTimer) => boolean} accept */
  #earliest(accept) {
    return [...this.timers.values()].filter(accept).sort((a, b) => a.due - b.due)[0];
  }

  /** @param {ProbeTimer} timer */
  async #fire(timer) {
    this.#probe.begin()();
    try {
      timer.fire();
    } catch (error) {
      console.error(error);
    }
    await this.#probe.idle();
  }

  #replaceDate() {
    const RealDate = Date;
    RealDate.now = () => this.now();
    const replacement = new Proxy(RealDate, {
      apply: () => new RealDate(this.now()).toString(),
      construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [this.now()], subclass),
    });
    RealDate.prototype.constructor = this.#probe.scope.Date = replacement;
  }

  /** The real timers are set as well, so ids and errors are the browser's own. */
  #replaceTimers() {
    const owner = this.#probe.scope.window ?? this.#probe.scope;
    const clear = owner.clearTimeout.bind(owner);
    /** @type {Record<string, unknown>} */
    const replacements = {};
    for (const repeats of [false, true]) {
      const kind = repeats ? "Interval" : "Timeout";
      const set = owner[`set${kind}`].bind(owner);
      /** @type {(callback: unknown, milliseconds: unknown, ...args: unknown[]) => number} */
      const setTimer = (callback, milliseconds, ...args) => {
        if (typeof callback !== "function") return set(callback, milliseconds);
        const delay = Math.max(Number(milliseconds) || 0, 0);
        const fire = () => {
          timer.due = this.now() + delay;
          if (!repeats) clearTimer(id);
          callback.apply(owner, args);
        };
        const timer = { due: this.now() + delay, delay, setAt: this.ahead, repeats, fire };
        const id = set(fire, delay);
        this.timers.set(id, timer);
        return id;
      };
      const clearTimer = (/** @type {unknown} */ id) => {
        this.timers.delete(Number(id));
        clear(id);
      };
      Object.assign(replacements, { [`set${kind}`]: setTimer, [`clear${kind}`]: clearTimer });
    }
    for (const global of this.#probe.globals) Object.assign(global, replacements);
  }
}
