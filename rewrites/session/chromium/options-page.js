// Settings are meant to last, so the options page opens in a normal window, as it does without split mode. Only the
// normal instance can open one, and a change in storage.session is what wakes it.
"use strict";

{
  const KEY = "incognify:options";
  const { native } = incognify;
  const askForPage = () => native.storage.session.set({ [KEY]: Math.random() });

  if (incognify.side === "private") {
    incognify.answer(/^runtime\.openOptionsPage$/, askForPage);
    const isGivenData = settings.optionsTakeData && (location.search || location.hash);
    if (location.pathname === settings.optionsPage && window === top && !isGivenData) {
      stop();
      askForPage().then(async () => native.tabs.remove(Number((await native.tabs.getCurrent())?.id)));
    }
  } else if (typeof document === "undefined") {
    native.storage.session.onChanged.addListener((changes) => KEY in changes && native.runtime.openOptionsPage());
  }
}
