import * as recent from "./recent.js";

chrome.runtime.onInstalled.addListener(() => {
  chrome.alarms.create("save", { periodInMinutes: 0.5 });
});

chrome.alarms.onAlarm.addListener(recent.save);

chrome.tabs.onUpdated.addListener((tabId, { status }, { title, url }) => {
  if (status === "complete") recent.add({ title, url });
});
