// Events that travel from a request through its transaction to its connection, and the tasks in which they are fired.

// Taken now, before the extension can use these names for something else.
const { Event, EventTarget, MessageChannel, reportError } = window;

/** It has its own list of listeners, since a transaction must learn whether one of them threw. */
export class Emitter extends EventTarget {
  /** @type {{ type: string, listener: any, capture: boolean, once?: boolean }[]} */
  #listeners = [];
  /** @type {Map<string, Listener | null>} */
  #handlers = new Map();
  #parent;

  /** @param {Emitter | null} [parent] */
  constructor(parent) {
    super();
    this.#parent = parent;
  }

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted || this.#find(type, listener, options)) return;
    this.#listeners.push({ type, listener, capture: captures(options), once: options?.once });
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener, options));
  }

  /** @param {string} type @param {any} listener @param {any} [options] */
  removeEventListener(type, listener, options) {
    const found = this.#find(type, listener, options);
    this.#listeners = this.#listeners.filter((entry) => entry !== found);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    Emitter.fire(this, event);
    return !event.defaultPrevented;
  }

  /** @param {string} type @param {any} listener @param {any} options */
  #find(type, listener, options) {
    return this.#listeners.find((it) => it.type === type && it.listener === listener && it.capture === captures(options));
  }

  /** Tells whether a listener threw. @param {Emitter} target @param {Event} event */
  static fire(target, event) {
    const above = [];
    for (let next = target.#parent; next; next = next.#parent) above.push(next);
    /** @type {(name: string, value: unknown) => void} */
    const set = (name, value) => Object.defineProperty(event, name, { value, configurable: true });
    let [hasThrown, isHalted] = [false, false];
    set("target", target);
    set("srcElement", target);
    set("stopImmediatePropagation", () => (isHalted = event.cancelBubble = true));
    const down = [...above.toReversed(), target].map((stop) => ({ stop, capture: true }));
    const up = [target, ...(event.bubbles ? above : [])].map((stop) => ({ stop, capture: false }));
    for (const { stop, capture } of [...down, ...up]) {
      if (event.cancelBubble) break;
      set("currentTarget", stop);
      set("eventPhase", stop === target ? Event.AT_TARGET : capture ? Event.CAPTURING_PHASE : Event.BUBBLING_PHASE);
      for (const entry of stop.#listeners.filter((it) => it.type === event.type && it.capture === capture)) {
        if (isHalted || !stop.#listeners.includes(entry)) continue;
        if (entry.once) stop.removeEventListener(event.type, entry.listener, capture);
        try {
          if (typeof entry.listener === "function") entry.listener.call(stop, event);
          else entry.listener.handleEvent(event);
        } catch (error) {
          hasThrown = true;
          reportError.call(window, error);
        }
      }
    }
    set("currentTarget", null);
    set("eventPhase", Event.NONE);
    return hasThrown;
  }

  /** Gives a class its `on…` properties. @param {{ prototype: Emitter }} kind @param {string[]} types */
  static handle({ prototype }, types) {
    for (const type of types) {
      Object.defineProperty(prototype, `on${type}`, {
        enumerable: true,
        configurable: true,
        /** @this {Emitter} */
        get() {
          return this.#handlers.get(type) ?? null;
        },
        /** @this {Emitter} */
        set(handler) {
          if (!this.#handlers.has(type)) {
            this.addEventListener(type, (/** @type {Event} */ event) => {
              if (this.#handlers.get(type)?.call(this, event) === false) event.preventDefault();
            });
          }
          this.#handlers.set(type, typeof handler === "function" ? handler : null);
        },
      });
    }
  }
}

/** @param {any} options */
function captures(options) {
  return Boolean(Object(options) === options ? options.capture : options);
}

/** @param {"success" | "error" | "complete" | "abort"} type */
export function eventOf(type) {
  return new Event(type, { bubbles: type === "error" || type === "abort", cancelable: type === "error" });
}

/** The transactions that take requests just now. @type {Set<object>} */
export const active = new Set();

// Timers are slowed down in a background page, and messages are not.
export const channel = new MessageChannel();
/** @type {{ run: () => void, after?: () => void }[]} */
const tasks = [];
// The browser runs the promise callbacks between two listeners, so the second knows that they are done.
channel.port1.addEventListener("message", () => (active.clear(), tasks[0].run()));
channel.port1.addEventListener("message", () => (active.clear(), tasks.shift()?.after?.()));
channel.port1.start();

/** Calls `run` in a task of its own, and `after` at the end of that task. @param {() => void} run @param {() => void} [after] */
export function later(run, after) {
  tasks.push({ run, after });
  channel.port2.postMessage(null);
}
