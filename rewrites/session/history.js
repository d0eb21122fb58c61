// The browser has one history, on disk, so the private side adds nothing to it.
"use strict";

if (incognify.side === "private") {
  incognify.answer(/^history\.addUrl$/, () => undefined);
}
