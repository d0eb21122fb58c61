// What the incognito instance would write into the normal profile, and Chromium can keep for the session instead.
"use strict";

if (incognify.side === "private") {
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.(set|clear)$/, (call, [details]) =>
    call({ ...details, scope: "incognito_session_only" }),
  );
  incognify.answer(/^(contentSettings|privacy|proxy)\.[\w.]+\.get$/, (call, [details]) => call({ ...details, incognito: true }));
  incognify.answer(/^alarms\.create$/, (call, args) =>
    call(...args.with(-1, { ...args.at(-1), persistAcrossSessions: false })),
  );
}
