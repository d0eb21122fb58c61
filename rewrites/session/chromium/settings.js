// What the incognito instance would write into the normal profile, and Chromium can keep for the session instead.
"use strict";

if (incognify.side === "private") {
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.(set|clear)$/, (call, [details]) =>
    call({ ...details, scope: "incognito_session_only" }),
  );
  // It is told its own settings anyway, and in split mode it may not ask for them by name.
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.get$/, (call, [details]) => call({ ...details, incognito: false }));
  incognify.answer(/^alarms\.create$/, (call, args) =>
    call(...args.with(-1, { ...args.at(-1), persistAcrossSessions: false })),
  );
}
