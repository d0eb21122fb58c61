import { Ledger } from "./lib/ledger.js";

const ledger = new Ledger(browser.storage.local);

browser.tabs.onActivated.addListener(async ({ tabId }) => {
  const tab = await browser.tabs.get(tabId).catch(() => null);
  if (tab) ledger.switchTo(tab.url);
});

browser.tabs.onUpdated.addListener((_id, { url }, tab) => {
  if (url && tab.active) ledger.switchTo(url);
});

browser.alarms.create("flush", { periodInMinutes: 1 });
browser.alarms.onAlarm.addListener(() => ledger.flush());
