// What the incognito instance would still write into the normal profile, besides extension storage.
"use strict";

if (incognify.side === "private") {
  incognify.answer(/^contentSettings\.\w+\.(set|clear)$/, (call, [details]) =>
    call({ ...details, scope: "incognito_session_only" }),
  );
  incognify.answer(/^alarms\.create$/, (call, args) =>
    call(...args.with(-1, { ...args.at(-1), persistAcrossSessions: false })),
  );
}
