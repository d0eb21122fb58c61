// The two instances of the background run the same code, so they add the same listeners. Each such pair shares one
// slot, which is registered with the browser once. So no event is lost while the private instance starts, none
// arrives twice, and a private event wakes a suspended background just as a normal one does.
"use strict";

if (incognify.role === "host") {
  /** @type {Set<Slot>} */
  const slots = new Set();

  /** @param {string} path @param {any[]} filters @param {string} key */
  const createSlot = (path, filters, key) => {
    /** @type {Slot} */
    const slot = {
      path,
      key,
      relay: (...args) =>
        incognify.route(path, args, (audience) => {
          if (audience === "private") return incognify.host.post(slot, args);
          if (audience === "both") incognify.host.session?.mailbox.post(slot, args);
          const answer = audience === "nobody" ? undefined : slot.normal?.call(undefined, ...args);
          if (uses(/^proxy\.onRequest/) && path === "proxy.onRequest") slot.fallback = answer;
          return answer;
        }),
    };
    incognify.nativeAt(path).addListener(slot.relay, ...filters);
    slots.add(slot);
    return slot;
  };

  /** @param {Slot} slot @param {Side} side */
  const leave = (slot, side) => {
    slot[side] = undefined;
    if (slot.normal || slot.private) return;
    incognify.nativeAt(slot.path)?.removeListener(slot.relay);
    slots.delete(slot);
  };

  incognify.slots = {
    eventFor(path, side) {
      const find = (/** @type {Listener} */ listener) =>
        [...slots].find((slot) => slot.path === path && slot[side] === listener);
      return {
        addListener(listener, ...filters) {
          if (typeof listener !== "function") return incognify.nativeAt(path).addListener(listener, ...filters);
          if (find(listener)) return;
          const key = path + JSON.stringify(filters);
          const slot = [...slots].find((slot) => slot.key === key && !slot[side]) ?? createSlot(path, filters, key);
          slot[side] = listener;
          if (side === "private") setTimeout(() => incognify.host.session?.mailbox.flush());
        },
        removeListener(listener) {
          const slot = listener && find(listener);
          if (slot) leave(slot, side);
        },
        hasListener: (listener) => Boolean(listener) && Boolean(find(listener)),
      };
    },
    vacate: () => slots.forEach((slot) => leave(slot, "private")),
  };
}
