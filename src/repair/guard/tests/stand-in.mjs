// Plays the same events to each original and its repair, against a stand-in for the API that
// records what they do. It reads the cases from standard input, and prints the faults.
import process from "node:process";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import vm from "node:vm";

/** Runs inside the extension's context, so that a loop that never ends can be stopped. */
function install(content) {
  const [tasks, intervals, events, tabs] = [[], [], {}, []];
  const seen = { effects: [], written: [], stored: {} };
  const copy = (value) => JSON.parse(JSON.stringify(value));
  const event = (listeners = new Set()) => ({
    addListener: (it) => void listeners.add(it),
    removeListener: (it) => void listeners.delete(it),
    fire: (...all) => [...listeners].map((it) => it(...all)),
  });
  const answer = (value, callback) =>
    callback
      ? void tasks.push(() => callback(value))
      : new Promise((resolve) => tasks.push(() => resolve(value)));
  let [front, now] = [undefined, 1000];
  Date.now = () => now;
  const functions = {
    "storage.local.get": (keys, callback) => answer(copy(seen.stored), callback),
    "storage.local.set"(items, callback) {
      seen.written.push(JSON.stringify(items));
      Object.assign(seen.stored, copy(items));
      return answer(undefined, callback);
    },
    "storage.local.remove"(key, callback) {
      delete seen.stored[key];
      return answer(undefined, callback);
    },
    "tabs.get": (id, callback) => answer(copy(tabs.find((it) => it.id === id)), callback),
    "tabs.query": (filter, callback) => answer(copy(filter.active ? [front] : tabs), callback),
  };
  const api = (path) =>
    new Proxy((...all) => void seen.effects.push(`${path}${JSON.stringify(all)}`), {
      get(_, name) {
        const inner = path ? `${path}.${name}` : name;
        return name.startsWith("on") ? (events[inner] ??= event()) : (functions[inner] ?? api(inner));
      },
    });
  const chrome = api("");
  const note = (what) => (value) => void seen.effects.push(`${what}: ${JSON.stringify(value)}`);
  const send = (tab, message) =>
    new Promise((respond) => {
      const deliver = () => {
        for (const it of chrome.runtime.onMessage.fire(message, { tab: copy(tab) }, respond)) {
          if (it instanceof Promise) it.then(respond);
        }
      };
      tasks.push(deliver);
    });
  const connect = (tab) => {
    const port = { sender: { tab: copy(tab) }, onMessage: event() };
    tasks.push(() => chrome.runtime.onConnect.fire(port));
    return { postMessage: (message) => tasks.push(() => port.onMessage.fire(message, port)) };
  };
  const runContentScript = (tab, href) => {
    const runtime = { sendMessage: (it) => send(tab, it), connect: () => connect(tab) };
    const extension = { inIncognitoContext: tab.incognito };
    content({ runtime, extension }, { href }, note(`shown in tab ${tab.id}`), tab.id);
  };
  const visit = (tab, url) => [
    () =>
      chrome.webRequest.onBeforeRequest
        .fire({ url, tabId: tab.id, incognito: tab.incognito })
        .forEach(note(`request of tab ${tab.id}`)),
    () => chrome.tabs.onUpdated.fire(tab.id, { url }, { ...Object.assign(tab, { url }), active: tab === front }),
    () => chrome.webNavigation.onCompleted.fire({ url, tabId: tab.id }),
    () => runContentScript(tab, url),
    () => chrome.alarms.onAlarm.fire({}),
    () => intervals.forEach((it) => it()),
  ];
  const open = (tab) => [
    () => tabs.push(tab) && chrome.tabs.onCreated.fire(copy((front = tab))),
    () => chrome.tabs.onActivated.fire({ tabId: tab.id }),
    () => chrome.windows.onFocusChanged.fire(tab.id),
    ...visit(tab, tab.url),
  ];
  const [one, secret, two] = ["normal-1", "secret-2", "normal-3"].map((name, index) => ({
    id: index + 1,
    url: `https://${name}.example/`,
    incognito: index === 1,
  }));
  const script = [
    () => chrome.runtime.onStartup.fire(),
    ...open(one),
    ...open(secret),
    // A normal tab loads while the private one is in front.
    ...visit(one, "https://normal-12.example/"),
    ...open(two),
    () => chrome.commands.onCommand.fire("stop"),
    ...visit(two, "https://normal-4.example/"),
    () => chrome.windows.onFocusChanged.fire(-1),
  ];
  Object.assign(globalThis, {
    chrome,
    console: { log() {} },
    setTimeout: (task) => tasks.push(task) && task,
    clearTimeout: (task) => tasks.includes(task) && tasks.splice(tasks.indexOf(task), 1),
    setInterval: (task) => intervals.push(task),
    standIn: {
      seen,
      step() {
        if (tasks.length === 0) now += 1000;
        const next = tasks.shift() ?? script.shift();
        next?.();
        return Boolean(next);
      },
    },
  });
}

const [installing, stepping] = [`(${install})`, "standIn.step()"].map((it) => new vm.Script(it));
let errors;
process.on("unhandledRejection", (error) => errors.push(error.message));

async function play(files, scripts) {
  errors = [];
  const context = vm.createContext({}, { microtaskMode: "afterEvaluate" });
  // Only a script with a `while` in it can hang, and watching for that takes a thread.
  const limit = scripts.some((it) => files[it].includes("while")) ? { timeout: 3000 } : {};
  const attempt = (run) => {
    try {
      return run();
    } catch (error) {
      errors.push(error.message);
      return error.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT";
    }
  };
  const content = `(chrome, location, alert, number) => { ${files["content.js"]} }`;
  installing.runInContext(context)(vm.runInContext(`(${content})`, context));
  scripts.forEach((path) => attempt(() => vm.runInContext(files[path], context, limit)));
  while (attempt(() => stepping.runInContext(context, limit)));
  await setImmediate();
  return { ...context.standIn.seen, errors };
}

function scriptsOf(files) {
  const page = [...files["options.html"].matchAll(/src="(.*?)"/g)].map((it) => it[1]);
  return [JSON.parse(files["manifest.json"]).background.scripts, page];
}

async function faultOf({ original, repaired, isClosed }) {
  const library = original["background.js"].match(/\/\/ node_modules.*\/\/ src/s)?.[0];
  if (library && !repaired["background.js"].includes(library)) return "a library is edited";
  for (const context of [0, 1]) {
    const before = await play(original, scriptsOf(original)[context]);
    const after = await play(repaired, scriptsOf(repaired)[context]);
    const normal = (it) => [...new Set(JSON.stringify(it.stored).match(/normal-[\w-]+/g))].sort();
    const error = after.errors.find((it) => !before.errors.includes(it));
    if (error) return `a new error: ${error}`;
    const [was, is] = [before, after].map((it) => it.effects.toSorted().join("\n"));
    if (was !== is) return `other effects:\n${was}\nand now\n${is}`;
    const lost = normal(before).filter((it) => !normal(after).includes(it));
    if (lost.length > 0) return `no longer stored: ${lost}`;
    const added = normal(after).filter((it) => !normal(before).includes(it));
    if (added.length > 0) return `newly stored: ${added}`;
    const [had, has] = [before, after].map((it) =>
      String(Object.entries(it.stored.totals ?? {}).filter(([site]) => site.includes("normal"))),
    );
    if (had !== has) return `other times: ${had}, and now ${has}`;
    if (isClosed && after.written.some((it) => it.includes("secret"))) return "the leak is left";
  }
}

const faults = [];
for (const each of JSON.parse(await text(process.stdin))) {
  const fault = await faultOf(each);
  const { "background.js": background, "shared.js": shared = "" } = each.repaired;
  if (fault) faults.push(`seed ${each.seed}: ${fault}\n${shared}\n${background}`);
}
process.stdout.write(JSON.stringify(faults));
