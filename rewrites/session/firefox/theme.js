// A theme that the private side sets for all windows is set for the private windows only.
"use strict";

if (incognify.side === "private") {
  incognify.answer(/^theme\.(update|reset)$/, async (call, args) => {
    const own = (await incognify.native.windows.getAll()).filter(({ incognito }) => incognito).map(({ id }) => id);
    const named = args.find((argument) => typeof argument === "number");
    const theme = args.filter((argument) => Object(argument) === argument);
    await Promise.all(own.filter((id) => id === (named ?? id)).map((id) => call(id, ...theme)));
  });
}
