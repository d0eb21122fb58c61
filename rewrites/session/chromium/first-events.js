// The private instance starts when the first private window opens, and would hear of that window before it has read its
// settings. The normal instance has usually been up for a while. So at the start of a session, events wait until the
// extension has stopped asking its storage. A worker that is woken later gets them at once, as any worker does.
"use strict";

if (incognify.side === "private" && /** @type {any} */ (globalThis).serviceWorker?.state === "parsed") {
  const LONGEST_WAIT_MS = 2000;
  /** @type {Set<Promise<unknown>>} */
  const requests = new Set();
  /** Undefined once the wait is over. @type {Listener[] | undefined} */
  let held = [];
  /** How many listeners may still answer a message. @type {WeakMap<object, number>} */
  const undecided = new WeakMap();
  const pause = (/** @type {number} */ time) => new Promise((resolve) => (AbortSignal.timeout(time).onabort = resolve));

  incognify.answer(/^storage\.\w+\.(get|set|remove)$/, (call, args) => {
    const result = call(...args);
    if (held) requests.add(result);
    return result;
  });

  /** Does late what the browser does with the result of a listener. @type {(listener: Listener, args: any[]) => void} */
  const deliverMessage = (listener, [message, sender, respond]) => {
    /** @type {any} */
    let result;
    try {
      result = listener(message, sender, respond);
    } finally {
      if (result instanceof Promise) result.then(respond, (error) => (respond(), reportError(error)));
      else if (result !== true && undecided.set(sender, Number(undecided.get(sender)) - 1).get(sender) === 0) respond();
    }
  };

  incognify.adapt(
    /^((tabs|windows|webNavigation|cookies)\.on\w+|webRequest\.on(?!AuthRequired)\w+|runtime\.onMessage)$/,
    (event, path) =>
      incognify.wrapEvent(event, (listener) => {
        const isMessage = path === "runtime.onMessage";
        return function wrapper(...args) {
          if (!held) return listener(...args);
          if (isMessage) undecided.set(args[1], (undecided.get(args[1]) ?? 0) + 1);
          held.push(() => (isMessage ? deliverMessage(listener, args) : event.hasListener(wrapper) && listener(...args)));
          return isMessage || undefined;
        };
      }),
  );

  const settle = async () => {
    await pause(0);
    await Promise.allSettled([incognify.overlay, incognify.started]);
    while (held && requests.size > 0) {
      const asked = [...requests];
      requests.clear();
      await Promise.allSettled(asked);
      await pause(0);
    }
  };
  Promise.race([settle(), pause(LONGEST_WAIT_MS)]).then(() => {
    for (const deliver of held ?? []) queueMicrotask(deliver);
    held = undefined;
    requests.clear();
  });
}
