// Hands events to the private instance, and holds them, in order, until it listens. A held request or message gets
// a promise, so the browser waits for the answer.
"use strict";

incognify.createMailbox = () => {
  /** How long after loading an instance may take to add a listener that the normal instance has. */
  const PATIENCE_MS = 5000;
  /** @type {{ slot: Slot, run: (listener?: Listener) => void }[]} */
  let held = [];
  /** @type {View | undefined} */
  let view;
  /** Whose listeners get the events: the normal instance's, if the user has turned the protection off. @type {Side} */
  let side = "private";
  let isPatient = true;
  const ports = new WeakMap();
  /** How to disconnect each open port. @type {Set<() => void>} */
  const connected = new Set();
  const replies = new WeakMap();

  /** Objects are copied into the instance's own scope, where its `instanceof` tests hold. @param {any} value */
  const adopt = (value) =>
    typeof value === "function"
      ? value
      : (uses(/Connect/) && ports.get(value)?.()) || view?.structuredClone(value);

  /** A port's messages may come before anyone listens, so they are collected from the start. @param {any} port */
  function collect(port) {
    /** @type {(() => void)[] | undefined} */
    let early = [];
    /** @type {any} */
    let copy;
    const [onMessage, onDisconnect] = [incognify.createEvent(), incognify.createEvent()];
    const pass = (/** @type {() => void} */ announce) => (early ? early.push(announce) : announce());
    const passMessage = (/** @type {unknown} */ message) => pass(() => onMessage.emit(adopt(message), copy));
    const passEnd = () => {
      release();
      pass(() => onDisconnect.emit(Object.assign(copy, { error: port.error })));
    };
    // The browser keeps a port, with its sender's address, for as long as it has a listener.
    const release = () => {
      port.onMessage.removeListener(passMessage);
      port.onDisconnect.removeListener(passEnd);
      connected.delete(disconnect);
    };
    const disconnect = () => {
      release();
      port.disconnect();
    };
    port.onMessage.addListener(passMessage);
    port.onDisconnect.addListener(passEnd);
    connected.add(disconnect);

    const { name, sender, postMessage } = port;
    ports.set(port, () => {
      queueMicrotask(() => {
        early?.forEach((announce) => announce());
        early = undefined;
      });
      return (copy ??= Object.assign(adopt({ name, sender, error: null }), {
        postMessage,
        disconnect,
        onMessage,
        onDisconnect,
      }));
    });
  }

  /** @param {Slot} slot @param {(listener?: Listener) => any} deliver */
  const hold = (slot, deliver) =>
    new Promise((resolve) => {
      // An async function, so that a listener that throws rejects its own event only.
      held.push({ slot, run: (listener) => resolve((async () => deliver(listener))()) });
    });

  /**
   * A listener that does not reply must not answer for one that does.
   * @param {Slot} slot
   * @param {any[]} args
   */
  function holdMessage(slot, [message, sender]) {
    const offers = replies.get(sender) ?? replies.set(sender, []).get(sender);
    offers.push(
      hold(slot, (listener) => {
        if (!view) return incognify.host.refuse();
        let hasReplied = false;
        /** @type {Listener} */
        let respond = () => {};
        const reply = new Promise((resolve) => (respond = (value) => ((hasReplied = true), resolve(value))));
        const result = listener?.(adopt(message), adopt(sender), respond);
        if (typeof result?.then === "function") return { reply: result };
        return result === true || hasReplied ? { reply } : undefined;
      }),
    );
    return Promise.resolve()
      .then(() => Promise.all(offers))
      .then((all) => all.filter(Boolean).map(({ reply }) => reply))
      .then((pending) => (pending.length > 0 ? Promise.race(pending) : undefined));
  }

  function flush() {
    const isDue = (/** @type {Slot} */ slot) => !isPatient || Boolean(view && slot[side]);
    const due = held.filter(({ slot }) => isDue(slot));
    held = held.filter(({ slot }) => !isDue(slot));
    for (const { slot, run } of due) run(view && slot[side]);
  }

  return {
    flush,
    post(slot, args) {
      const listener = view && slot[side];
      if (!listener && !isPatient) return slot.fallback;
      if (uses(/Connect/) && /Connect/.test(slot.path) && !ports.has(args[0])) collect(args[0]);
      if (listener && !held.some((letter) => letter.slot === slot)) return listener(...args.map(adopt));
      if (uses(/^runtime\.on\w*Message/) && /Message/.test(slot.path)) return holdMessage(slot, args);
      return hold(slot, (late) => (late ? late(...args.map(adopt)) : slot.fallback));
    },
    open(instance, listeningSide) {
      [view, side] = [instance, listeningSide];
      flush();
      AbortSignal.timeout(PATIENCE_MS).onabort = () => {
        isPatient = false;
        flush();
      };
    },
    close() {
      [view, isPatient] = [undefined, false];
      flush();
      if (uses(/Connect/)) connected.forEach((disconnect) => disconnect());
    },
  };
};
