// Each native port starts a program. The private instance starts its own only once it has something to say, so a
// program that the extension merely listens to runs once.
"use strict";

if (incognify.role === "private-instance") {
  incognify.intercept(/^runtime\.connectNative$/, (call, args) => {
    /** @type {browser.runtime.Port | undefined} */
    let real;
    const [onMessage, onDisconnect] = [incognify.createEvent(), incognify.createEvent()];

    const connect = () => {
      const opened = call(...args);
      opened.onMessage.addListener((/** @type {unknown} */ message) => onMessage.emit(message, port));
      opened.onDisconnect.addListener(() => onDisconnect.emit(port));
      return opened;
    };

    const port = {
      name: args[0],
      get error() {
        return real?.error ?? null;
      },
      postMessage: (/** @type {object} */ message) => (real ??= connect()).postMessage(message),
      disconnect: () => real?.disconnect(),
      onMessage,
      onDisconnect,
    };
    return port;
  });
}
