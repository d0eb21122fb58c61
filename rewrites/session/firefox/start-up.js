// An extension that blocks mostly listens at once, and then reads its lists and the open tabs. A session's first requests
// wait for those reads, since they would otherwise pass unchecked in every session, and not only when the browser starts.
"use strict";

if (incognify.role === "private-instance") {
  const PATIENCE_MS = 2000;
  let reads = 0;
  incognify.answer(/^(storage\.\w+\.get|tabs\.query|windows\.getAll|webNavigation\.getAllFrames)$/, (call, args) => {
    const answer = call(...args);
    reads++;
    return answer.finally(() => reads--);
  });
  incognify.finishReading = async () => {
    const deadline = AbortSignal.timeout(PATIENCE_MS);
    do await new Promise((resolve) => (AbortSignal.timeout(5).onabort = resolve));
    while (reads > 0 && !deadline.aborted);
  };
}
