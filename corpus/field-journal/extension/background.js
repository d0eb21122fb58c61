/* global saveEntry */
browser.runtime.onConnect.addListener((port) => {
  port.onMessage.addListener(({ field, text }) => {
    saveEntry({ page: port.sender.url, field, text });
  });
});
