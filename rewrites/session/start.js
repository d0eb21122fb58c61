// What the other parts do once the private instance has its overlay.
"use strict";

if (incognify.side === "private") for (const start of incognify.starts) start();
