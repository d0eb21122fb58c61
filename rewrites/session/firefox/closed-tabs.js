// Each side lists and restores only what was closed on that side.
"use strict";

{
  const { native } = incognify;
  const isOurs = (/** @type {any} */ { tab }) => Boolean(tab?.incognito) === (incognify.side === "private");
  const ownClosed = async () => (await native.sessions.getRecentlyClosed()).filter(isOurs);

  // The limit counts what is left.
  incognify.answer(/^sessions\.getRecentlyClosed$/, async (call, [filter]) =>
    (await call()).filter(isOurs).slice(0, filter?.maxResults ?? undefined),
  );

  incognify.answer(/^sessions\.restore$/, async (call, [wanted]) => {
    if (incognify.side === "normal" && (wanted != null || incognify.background?.host.isIdle())) return call(wanted);
    const ids = (await ownClosed()).map(({ tab, window }) => (tab ?? window)?.sessionId);
    const id = ids.find((each) => each === (wanted ?? each));
    if (id === undefined) throw new Error(`Could not restore object using sessionId ${wanted}.`);
    return call(id);
  });
}
