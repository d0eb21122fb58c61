// What the other parts do once the private instance has its overlay.
"use strict";

if (incognify.side === "private") incognify.started = Promise.all(incognify.starts.map((start) => start()));
