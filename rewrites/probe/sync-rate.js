/* global backwards, chromiumId, ownProperties, toJson */
/* exported probeSyncRate */

/**
 * Chromium takes 120 writes to `storage.sync` in a real minute, and a run plays a quarter of an hour
 * in a few seconds. So the driver makes the writes that are over that limit, as `sync_writes.rs` says.
 * Gives the function that it calls after each.
 *
 * @param {Probe} probe
 */
function probeSyncRate(probe) {
  const log = console.debug.bind(console);
  const isOverLimit = (/** @type {any} */ error) => /MAX_WRITE_OPERATIONS/.test(error?.message);
  /** @type {(() => void)[]} */
  const waiting = [];
  /** The last write that the driver was given. No later call may overtake it. @type {Promise<void> | undefined} */
  let last;

  /** @type {(method: string, args: unknown[]) => Promise<void>} */
  const handOver = (method, [first]) => {
    log("incognify-sync", backwards(toJson([method, ownProperties(first)])));
    return (last = new Promise((resolve) => waiting.push(resolve)));
  };

  /** @type {(method: string) => ProbeHandler} */
  const write = (method) => (call, args) => {
    const callback = args.at(-1);
    if (typeof callback !== "function") {
      if (last) return handOver(method, args);
      return call(args).catch((/** @type {unknown} */ error) => (isOverLimit(error) ? handOver(method, args) : Promise.reject(error)));
    }
    const later = () => void handOver(method, args).then(() => callback());
    if (last) return later();
    return call(args.with(-1, () => (isOverLimit(probe.apis[0].runtime.lastError) ? later() : callback())));
  };

  /** @type {ProbeHandler} */
  const read = (call, args) => {
    if (!last || waiting.length === 0) return call(args);
    const answer = last.then(() => call(args));
    return typeof args.at(-1) === "function" ? undefined : answer;
  };

  if (chromiumId) {
    for (const name of ["set", "remove", "clear"]) probe.wrapApi(`storage.sync.${name}`, write(name));
    for (const name of ["get", "getKeys", "getBytesInUse"]) probe.wrapApi(`storage.sync.${name}`, read);
  }
  return () => void waiting.shift()?.();
}
