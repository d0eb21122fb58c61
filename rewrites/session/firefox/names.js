// Alarms and notifications share one list of names. Those of the private side get a prefix, so that neither side
// sees, replaces or hears the other's, and so that they can be cleared with the session.
"use strict";

{
  const { native, answer } = incognify;
  const PREFIX = "incognify-private:";
  const ownPrefix = incognify.side === "private" ? PREFIX : "";

  /** @param {string} name @returns {Side} */
  const sideOf = (name) => (name.startsWith(PREFIX) ? "private" : "normal");
  const isOurs = (/** @type {string} */ name) => sideOf(name) === incognify.side;
  const plain = (/** @type {string} */ name) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length) : name);
  const plainAlarm = (/** @type {any} */ alarm) => alarm && { ...alarm, name: plain(alarm.name) };

  /** @param {Side} side */
  const clearAlarms = async (side) => {
    const alarms = (await native.alarms.getAll()).filter(({ name }) => sideOf(name) === side);
    await Promise.all(alarms.map(({ name }) => native.alarms.clear(name)));
    return alarms.length > 0;
  };

  incognify.divide(/^alarms\.onAlarm$/, ([{ name }]) => sideOf(name));
  incognify.rewriteEvent(/^alarms\.onAlarm$/, ([alarm]) => [plainAlarm(alarm)]);
  answer(/^alarms\.getAll$/, async (call) =>
    (await call()).filter((/** @type {any} */ { name }) => isOurs(name)).map(plainAlarm),
  );
  answer(/^alarms\.clearAll$/, (call) => {
    // At once where that is safe, since the extension may create its alarms anew without waiting.
    if (incognify.role === "host" && !incognify.host.session) return call();
    const cleared = clearAlarms(incognify.side);
    clearing = cleared;
    return cleared;
  });
  /** @type {Promise<unknown> | undefined} */
  let clearing;
  answer(/^alarms\.(create|get|clear)$/, (call, args, path) => {
    const name = ownPrefix + (typeof args[0] === "string" ? args[0] : "");
    const send = () => (!ownPrefix ? call(...args) : path === "alarms.create" ? call(name, args.at(-1)) : call(name));
    const result = clearing ? clearing.then(send) : send();
    return path === "alarms.get" ? result.then(plainAlarm) : result;
  });

  incognify.divide(/^notifications\.on\w+$/, ([id]) => sideOf(id));
  incognify.rewriteEvent(/^notifications\.on\w+$/, ([id, ...rest]) => [plain(id), ...rest]);
  answer(/^notifications\.getAll$/, async (call) =>
    Object.fromEntries(
      Object.entries(await call())
        .filter(([id]) => isOurs(id))
        .map(([id, options]) => [plain(id), options]),
    ),
  );
  if (incognify.side === "private") {
    answer(/^notifications\.(clear|update)$/, (call, [id, ...rest]) => call(PREFIX + id, ...rest));
    answer(/^notifications\.create$/, (call, args) => {
      // An icon from the web would go through the normal cache.
      const { iconUrl, ...options } = args.at(-1);
      const id = PREFIX + ((typeof args[0] === "string" && args[0]) || crypto.randomUUID());
      return call(id, /^https?:/i.test(iconUrl) ? options : args.at(-1)).then(plain);
    });
  }

  incognify.sweeps.push(async () => {
    if (native.alarms) await clearAlarms("private");
    for (const id of Object.keys((await native.notifications?.getAll()) ?? {})) {
      if (sideOf(id) === "private") native.notifications.clear(id);
    }
  });
}
