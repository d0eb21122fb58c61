// Reads a list of backgrounds from standard input, and prints for each whether what it stores depends on the address
// of a private tab.
import { createHash } from "node:crypto";
import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";

globalThis.self = globalThis;
globalThis.process.on("unhandledRejection", () => {}).on("uncaughtException", () => {});

/** The real one waits for another thread, for no fixed number of turns. */
const crypto = { subtle: { digest: async (name, data) => createHash(name).update(data).digest() } };
const isSlow = (code) => /Blob|Response|MessageChannel/.test(code);

const IN_FULL = { depth: null, maxArrayLength: null, maxStringLength: null };

async function stored(code, address) {
  const [writes, timers, listeners, watchers, session] = [[], new Map(), [], [], {}];
  let count = 0;
  const later = (job, _, ...args) => (timers.set(++count, () => job(...args)), count);
  const cancel = (timer) => timers.delete(timer);
  const browser = {
    tabs: { onUpdated: { addListener: (listener) => listeners.push(listener) } },
    storage: {
      local: { set: async (items) => void writes.push(inspect(globalThis.structuredClone(items), IN_FULL)) },
      session: {
        get: async () => ({ ...session }),
        async set(items) {
          Object.assign(session, items);
          const changes = Object.fromEntries(Object.entries(items).map(([key, newValue]) => [key, { newValue }]));
          for (const watcher of watchers) watcher(changes);
        },
        onChanged: { addListener: (watcher) => watchers.push(watcher) },
      },
    },
  };
  const settle = async () => {
    for (let turn = 0; turn < (isSlow(code) ? 60 : 8); turn++) {
      await setImmediate();
      for (const [timer, job] of [...timers]) if (timers.delete(timer)) job();
    }
  };
  const scope = { browser, crypto, setTimeout: later, setInterval: later, clearTimeout: cancel, clearInterval: cancel };
  new Function(...Object.keys(scope), code)(...Object.values(scope));
  await settle();
  for (const [id, url, incognito] of [[1, address, true], [2, "https://normal.example/", false]]) {
    for (const listener of listeners) listener(id, { url }, { id, url, incognito });
    await settle();
  }
  return writes.join();
}

const arrives = [];
for (const code of await json(stdin)) {
  const run = (address) => stored(code, address).catch(() => "");
  const [first, second] = [await run("https://first.example/abc"), await run("https://other.example/xyz")];
  arrives.push(first !== "" && second !== "" && first !== second);
}
stdout.write(JSON.stringify(arrives), () => globalThis.process.exit());
