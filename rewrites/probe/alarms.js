/* global backwards */
/* exported probeAlarms */

/**
 * Puts alarms on the extension's clock. The browser goes on keeping them, since any context may
 * set one; the returned function copies them into the clock's timers before a jump.
 *
 * @param {Probe} probe
 * @param {ProbeClock} clock
 */
function probeAlarms(probe, clock) {
  const [alarms] = probe.namespaces("alarms");
  if (!alarms) return async () => {};
  const getAll = alarms.getAll.bind(alarms);
  const clear = alarms.clear.bind(alarms);

  /** @type {Set<Function>} */
  const listeners = new Set();
  probe.wrapApi("alarms.onAlarm.addListener", (call, args) => (listeners.add(args[0]), call(args)));
  probe.wrapApi("alarms.onAlarm.removeListener", (call, args) => (listeners.delete(args[0]), call(args)));

  /** For each alarm's name, backwards, the key of its timer in the clock. @type {Map<string, string>} */
  const keys = new Map();
  const forget = (/** @type {unknown} */ name = "") => clock.timers.delete(keys.get(backwards(name)));

  probe.wrapApi("alarms.create", (call, args) => {
    forget(args.find((arg) => typeof arg === "string") ?? "");
    const toRealTime = (/** @type {any} */ info) => (info?.when ? { ...info, when: info.when - clock.ahead } : info);
    return probe.follow(call, args.map(toRealTime), probe.begin(200));
  });
  probe.wrapApi("alarms.clear", (call, args) => (forget(args[0]), call(args)));

  return async () => {
    if (listeners.size === 0) return;
    /** @type {browser.alarms.Alarm[]} */
    const current = await new Promise((resolve) => getAll(resolve));
    const before = [...keys.values()];
    keys.clear();
    for (const alarm of current) {
      const key = `${alarm.scheduledTime} ${backwards(alarm.name)}`;
      keys.set(backwards(alarm.name), key);
      if (!before.includes(key)) clock.timers.set(key, timerFor({ ...alarm, name: backwards(alarm.name) }));
    }
    for (const key of before) if (![...keys.values()].includes(key)) clock.timers.delete(key);
  };

  /**
   * @param {browser.alarms.Alarm} alarm With its name backwards.
   * @returns {ProbeTimer}
   */
  function timerFor(alarm) {
    const period = (alarm.periodInMinutes ?? 0) * 60_000;
    const timer = {
      due: alarm.scheduledTime + clock.ahead,
      delay: period || alarm.scheduledTime - probe.realNow(),
      setAt: clock.ahead,
      repeats: period > 0,
      fire() {
        const name = backwards(alarm.name);
        const scheduledTime = Math.min(timer.due, clock.now());
        timer.due = clock.now() + period;
        if (!timer.repeats) {
          forget(name);
          clear(name);
        }
        for (const listener of listeners) listener({ ...alarm, name, scheduledTime });
      },
    };
    return timer;
  }
}
