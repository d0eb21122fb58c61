//! Ways in which people write time trackers, the careless ones too. The generator combines them.

/// Each has `credit`, which adds the time so far to `totals`, `clear`, and `begin(site)`.
const CLOCKS: &[&str] = &[
    "let current = null, since = 0;\nconst totals = {};\n\
     function credit() {\nif (current) totals[current] = (totals[current] || 0) + Date.now() - since;\n\
     since = Date.now();\nchrome.storage.local.set({ totals });\n}\n\
     function clear() {\ncurrent = null;\n}\nfunction begin(site) {\ncurrent = site;\nsince = Date.now();\n}",
    "const state = { visit: null, totals: {} };\n\
     function credit() {\nconst { visit, totals } = state;\nif (!visit) return;\n\
     totals[visit.site] = (totals[visit.site] ?? 0) + Date.now() - visit.start;\nvisit.start = Date.now();\n\
     chrome.storage.local.set({ totals });\n}\n\
     const clear = () => {\nstate.visit = null;\n};\nconst begin = (site) => {\nstate.visit = { site, start: Date.now() };\n};",
    "async function credit() {\nconst { open, totals = {} } = await chrome.storage.local.get();\nif (!open) return;\n\
     totals[open.site] = (totals[open.site] || 0) + Date.now() - open.at;\n\
     await chrome.storage.local.set({ totals, open: { site: open.site, at: Date.now() } });\n}\n\
     const clear = () => chrome.storage.local.remove('open');\n\
     const begin = (site) => chrome.storage.local.set({ open: { site, at: Date.now() } });",
    "const read = async () => (await chrome.storage.local.get()).state ?? {};\n\
     async function credit() {\nconst [state, { totals = {} }] = [await read(), await chrome.storage.local.get()];\n\
     if (state.site) totals[state.site] = (totals[state.site] || 0) + Date.now() - state.since;\n\
     state.since = Date.now();\nawait chrome.storage.local.set({ totals, state });\n}\n\
     async function clear() {\nconst state = await read();\nstate.site = null;\nawait chrome.storage.local.set({ state });\n}\n\
     async function begin(site) {\nconst state = await read();\nstate.site = site;\nstate.since = Date.now();\n\
     await chrome.storage.local.set({ state });\n}",
    "let current = '';\nconst totals = {};\n\
     setInterval(() => {\nif (current) totals[current] = (totals[current] || 0) + 1;\ncredit();\n}, 1000);\n\
     function credit() {\nchrome.storage.local.set({ totals });\n}\n\
     function clear() {\ncurrent = '';\n}\nfunction begin(site) {\ncurrent = site;\n}",
];

/// The body of `look(tab)`. `WEB` is a test of the tab.
const SWITCHES: &[&str] = &[
    "await credit();\nawait clear();\nif (WEB) await begin(tab.url);",
    "await credit();\nawait clear();\nif (!(WEB)) return;\nawait begin(tab.url);",
    "await credit();\nif (WEB) await begin(tab.url);\nelse await clear();",
    "if (!(WEB)) {\nawait credit();\nawait clear();\nreturn;\n}\nawait credit();\nawait begin(tab.url);",
    "const site = WEB ? tab.url : null;\nawait credit();\nawait (site ? begin(site) : clear());",
    "const siteOf = () => {\nif (WEB) return tab.url;\n};\nconst site = siteOf();\nawait credit();\nawait clear();\nif (site) await begin(site);",
    // These go on counting, or lose time, on a page that they leave out.
    "if (!(WEB)) return;\nawait credit();\nawait begin(tab.url);",
    "await credit();\nif (WEB) await begin(tab.url);",
    "if (!(WEB)) return clear();\nawait credit();\nawait begin(tab.url);",
    "const site = WEB ? tab.url : null;\nif (!site) return;\nawait credit();\nawait begin(site);",
    "await credit();\nif (!tab.url) await clear();\nif (WEB) await begin(tab.url);",
    "if (!(WEB)) return credit();\nawait credit();\nawait begin(tab.url);",
];

const TESTS: &[&str] = &[
    "tab.url.startsWith('http')",
    "tab && /^https?:/.test(tab.url)",
    "!tab.url.startsWith('about:')",
    "isWeb(tab.url)",
    "tab.url",
];

const EVENTS: &[&str] = &[
    "chrome.tabs.onActivated.addListener(({ tabId }) => chrome.tabs.get(tabId, look));\n\
     chrome.tabs.onUpdated.addListener((id, change, tab) => {\nif (tab.active) look(tab);\n});",
    "const refresh = async () => look((await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0]);\n\
     chrome.tabs.onActivated.addListener(refresh);\nchrome.tabs.onUpdated.addListener(() => refresh());",
];

const ENDS: &[&str] = &[
    "chrome.alarms.onAlarm.addListener(() => credit());",
    "chrome.windows.onFocusChanged.addListener(async (id) => {\nif (id !== -1) return;\nawait credit();\nawait clear();\n});",
];

pub(super) fn tracker(random: &mut fastrand::Rng) -> String {
    let [clock, switch, test, events, end] =
        [CLOCKS, SWITCHES, TESTS, EVENTS, ENDS].map(|it| *random.choice(it).unwrap());
    let switch = switch.replace("WEB", test);
    format!(
        "const isWeb = (url) => url.startsWith('http');\n{clock}\nasync function look(tab) {{\n{switch}\n}}\n{events}\n{end}"
    )
}
