//! Ways in which people write handlers, records, loops and queues. The generator combines them.

/// `BODY` has the address in `url`. What follows `//- name` is another file.
pub(super) const HANDLERS: &[&str] = &[
    "chrome.tabs.onUpdated.addListener((id, change, tab) => {\nconst url = tab.url;\nBODY\n});",
    "chrome.tabs.onUpdated.addListener(function (id, change) {\n'use strict';\nconst { url } = change;\nif (!url) return;\nBODY\n});",
    "function onTab(id, change, { url }) {\nBODY\n}\nchrome.tabs.onUpdated.addListener(onTab);",
    "const visit = (url) => {\nBODY\n};\nchrome.tabs.onUpdated.addListener((...all) => visit(all[2].url));",
    "chrome.tabs.onActivated.addListener(async ({ tabId }) => {\nconst { url } = await chrome.tabs.get(tabId);\nBODY\n});",
    "chrome.tabs.onActivated.addListener((info) => {\nchrome.tabs.get(info.tabId, (tab) => {\nconst url = tab.url;\nBODY\n});\n});",
    "chrome.webNavigation.onCompleted.addListener(({ url }) => {\nBODY\n});",
    // Called directly too.
    "function onTab(id, change) {\nconst url = change.url;\nBODY\n}\nchrome.tabs.onUpdated.addListener(onTab);\n\
     chrome.runtime.onStartup.addListener(() => onTab(0, { url: 'https://normal-start.example/' }));",
    // Added twice, and removed again.
    "function onTab(id, change) {\nconst url = change.url;\nBODY\n}\nonTab(0, { url: 'https://normal-start.example/' });\n\
     const listen = () => chrome.tabs.onUpdated.addListener(onTab);\nlisten();\nchrome.runtime.onStartup.addListener(listen);\n\
     chrome.commands.onCommand.addListener(() => chrome.tabs.onUpdated.removeListener(onTab));",
    // Hears two events.
    "function handle(message) {\nconst url = message.url;\nBODY\n}\nchrome.runtime.onMessage.addListener(handle);\n\
     chrome.runtime.onConnect.addListener((port) => port.onMessage.addListener(handle));",
    "chrome.runtime.onMessage.addListener((message, sender, respond) => {\nconst url = message.url;\nBODY\nrespond('thanks');\n});",
    "chrome.runtime.onMessage.addListener(async (message) => {\nconst url = message.url;\nBODY\nreturn 'thanks';\n});",
    "const handlers = {\nvisit({ url }, done) {\nBODY\ndone('thanks');\n},\n\
     theme({ theme }, done) {\nchrome.storage.local.set({ theme }, () => done('set'));\n},\n};\n\
     chrome.runtime.onMessage.addListener((message, sender, respond) => {\nhandlers[message.type](message, respond);\nreturn true;\n});",
    "chrome.runtime.onMessage.addListener((message) => {\nconst url = message.url;\n\
     if (message.type === 'theme') chrome.storage.local.set({ theme: message.theme });\nelse {\nBODY\n}\n});",
    "chrome.webRequest.onBeforeRequest.addListener((details) => {\nconst url = details.url;\nBODY\n\
     return { cancel: url.includes('2') };\n}, { urls: ['<all_urls>'] }, ['blocking']);",
    "function judge(url) {\nBODY\nreturn { cancel: url.includes('2') };\n}\n\
     chrome.webRequest.onBeforeRequest.addListener((it) => judge(it.url), { urls: ['<all_urls>'] }, ['blocking']);",
    "const subscribers = [];\nconst emit = (url) => subscribers.forEach((it) => it(url));\nsubscribers.push((url) => {\nBODY\n});\n\
     subscribers.push((url, show = 'seen') => chrome.browserAction.setBadgeText({ text: show }));\n\
     chrome.tabs.onUpdated.addListener((id, change, tab) => { if (change.url) emit(change.url); });",
    // Another tab than the event's.
    "chrome.tabs.onUpdated.addListener(async (id, change, tab) => {\n\
     const url = (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0].url;\nBODY\n});",
    "chrome.alarms.onAlarm.addListener(async () => {\nconst [tab] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });\n\
     const url = tab.url;\nBODY\n});",
    "chrome.alarms.onAlarm.addListener(() => {\nchrome.tabs.query({}, (tabs) => {\nfor (const { url } of tabs) {\nBODY\n}\n});\n});",
    "chrome.alarms.onAlarm.addListener(function () {\nchrome.tabs.query({}, function (tabs) {\nvar tabs = tabs || [];\n\
     tabs.map((it) => it.url).forEach((url) => {\nBODY\n});\n});\n});",
    "chrome.alarms.onAlarm.addListener(function () {\nchrome.tabs.query({}, function (tabs) {\n\
     chrome.browserAction.setBadgeText({ text: String(tabs.length) });\nfor (var i = 0; i < tabs.length; i++) {\nvar tab = tabs[i];\n\
     (function (url) {\nchrome.storage.local.get(url, function () {\nBODY\n});\n})(tab.url);\n}\n});\n});",
    "chrome.alarms.onAlarm.addListener(async () => {\nconst tabs = await chrome.tabs.query({});\n\
     chrome.browserAction.setBadgeText({ text: String(tabs.length) });\n(function step(index) {\nconst tab = tabs[index];\nif (!tab) return;\n\
     const url = tab.url;\nBODY\nsetTimeout(() => step(index + 1));\n})(0);\n});",
    "let busy = false;\nasync function work(url) {\nawait null;\nBODY\nbusy = false;\n}\n\
     chrome.tabs.onUpdated.addListener((id, change, tab) => {\nchrome.browserAction.setTitle({ tabId: id, title: 'seen' });\n\
     if (busy) return;\nbusy = true;\nwork(tab.url);\n});",
    "let pending = 0;\nchrome.webRequest.onBeforeRequest.addListener(() => { pending++; }, { urls: ['<all_urls>'] });\n\
     chrome.tabs.onUpdated.addListener((id, change, tab) => {\nconst url = tab.url;\npending--;\nBODY\n});\n\
     chrome.alarms.onAlarm.addListener(() => chrome.browserAction.setBadgeText({ text: String(pending) }));",
    "const jobs = [];\nchrome.runtime.onMessage.addListener((message, sender, respond) => {\nconst url = message.url;\n\
     jobs.push(() => {\nBODY\nrespond('done');\n});\nreturn true;\n});\n\
     chrome.alarms.onAlarm.addListener(() => { while (jobs.length) jobs.shift()(); });",
    "chrome.webNavigation.onCompleted.addListener(remember);\n\
     //- shared.js\nSTATE\nfunction remember(details) {\nconst url = details.url;\nBODY\n}\n\
     //- options.js\nremember({ url: 'https://normal-typed.example/' });",
    "// node_modules/streams/index.js\nfunction stream(event, next) {\nevent.addListener((id, change, tab) => {\nnext(change);\n});\n}\n\
     // src/main.js\nstream(chrome.tabs.onUpdated, ({ url }) => {\nBODY\n});",
];

/// Statements that keep `url`, each with what it needs declared.
pub(super) const RECORDS: &[(&str, &str)] = &[
    ("chrome.storage.local.set({ [url]: 1 });", ""),
    (
        "chrome.storage.local.set({ [url]: 1 }, () => chrome.browserAction.setIcon({ path: 'saved' }));",
        "",
    ),
    ("chrome.storage.local.set({ [url]: 1 }).then(() => console.log('saved'));", ""),
    ("save(url);", "function save(key) {\nreturn chrome.storage.local.set({ [key]: 1 });\n}"),
    (
        "save(url, () => chrome.browserAction.setIcon({ path: 'saved' }));",
        "function save(key, done) {\nchrome.storage.local.set({ [key]: 1 }, done);\n}",
    ),
    (
        "list.push(url);",
        "const list = [];\nsetInterval(() => chrome.storage.local.set({ list }), 1000);",
    ),
    (
        "list.push(url) && chrome.browserAction.setIcon({ path: 'saved' });\nchrome.storage.local.set({ list });",
        "const list = [];",
    ),
    (
        "if (list.length > 50) list.shift();\nlist.push({ url });\nlist[list.length - 1].seen = true;\nchrome.storage.local.set({ list });",
        "const list = [];",
    ),
    (
        "if (!sites[url]) sites[url] = { visits: 0 };\nconst site = sites[url];\nsite.visits++;\nchrome.storage.local.set({ sites });",
        "var sites = {};",
    ),
    (
        "const parts = String(url).split('/');\nwhile (parts.length) words.push(parts.shift());\nchrome.storage.local.set({ words });",
        "const words = [];",
    ),
    (
        "const size = padded.length + 2;\nwhile (padded.length < size) padded.push(url);\nchrome.storage.local.set({ padded });",
        "const padded = [];",
    ),
    (
        "seen.add(url);\nclearTimeout(timer);\ntimer = setTimeout(() => chrome.storage.local.set({ seen: [...seen] }), 100);",
        "const seen = new Set();\nlet timer;",
    ),
    (
        "chain = chain.then(async () => {\nconst { all = [] } = await chrome.storage.local.get('all');\n\
         await chrome.storage.local.set({ all: [...all, url] });\n});",
        "let chain = Promise.resolve();",
    ),
    (
        "log.add(url);",
        "class Log {\n#all = [];\nadd(entry) {\nthis.#all.push(entry);\nchrome.storage.local.set({ all: this.#all });\n}\n}\nconst log = new Log();",
    ),
];

/// What stands round the record.
pub(super) const BLOCKS: &[&str] = &[
    "IT",
    "IT",
    "if (url) {\nIT\n}",
    "if (/^https?:/.test(url)) {\nIT\n}",
    "if (!url) console.log('none');\nelse {\nIT\n}",
    "for (const once of [1]) {\nIT\n}",
    "switch (typeof url) {\ncase 'string': {\nIT\nbreak;\n}\ndefault: console.log('none');\n}",
    "try {\nIT\n} finally {\nchrome.browserAction.setTitle({ title: 'tried' });\n}",
    "chrome.browserAction.setTitle({ title: 'before' });\nIT",
    "{\nIT\n}\nchrome.browserAction.setTitle({ title: 'after' });",
    "setTimeout(() => {\nIT\n});",
];

/// The stand-in gives each tab a `number`.
pub(super) const CONTENT: &str =
    "chrome.runtime.sendMessage({ type: 'visit', url: location.href }).then((it) => alert(it));
chrome.runtime.sendMessage({ type: 'theme', theme: 'normal-theme-' + number });
chrome.runtime.connect().postMessage({ url: location.href });";
