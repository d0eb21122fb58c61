// What the incognito instance would write into the normal profile, and Chromium can keep for the session instead.
"use strict";

// A setting for the session hides all later changes to the normal one. So the private instance does not repeat what the
// normal one has set, as it would when it starts.
if (uses(/^(contentSettings|privacy|proxy)\.[\w.]+\.(set|clear)$/)) {
  const normal = incognify.sharedRecord("settings");
  const inTurn = incognify.createQueue();
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.(set|clear)$/, (call, [details], path) => {
    const [name, isSet] = [path.replace(/\.\w+$/, ""), path.endsWith(".set")];
    const { value, setting, ...sites } = details ?? {};
    const [key, given] = [JSON.stringify(sites), JSON.stringify(value ?? setting)];
    if (incognify.side === "normal") {
      normal.update((all) => ({ ...all, [name]: isSet ? { ...all?.[name], [key]: given } : {} }));
      return call(details);
    }
    return inTurn(async () => {
      const isRepeated = (await normal.read())?.[name]?.[key] === given && sites.scope !== "regular_only";
      if (isSet && isRepeated && !(await incognify.sessionRecord(name).read())) return;
      await call({ ...details, scope: "incognito_session_only" });
      await incognify.askOverlay?.({ area: "records", method: "set", argument: { [name]: isSet } });
    });
  });
}

if (incognify.side === "private") {
  // It is told its own settings anyway, and in split mode it may not ask for them by name.
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.get$/, (call, [details]) => call({ ...details, incognito: false }));
  incognify.answer(/^alarms\.create$/, (call, args) =>
    call(...args.with(-1, { ...args.at(-1), persistAcrossSessions: false })),
  );
}
