// Stands where the browser does, for tests of the engine: it runs one script with the real
// recorder, and answers each line of its input with what the script logged, stored and threw.

/* global URL, URLSearchParams, btoa, console, process, setImmediate */

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { createContext, runInContext } from "node:vm";

const recorder = readFileSync("rewrites/probe/recorder.js", "utf8");
const SETUP = `${recorder}
  var recorder = new ProbeRecorder({ scope: globalThis, realNow: () => 0, report });
  var store = (value) => report({ event: "stored", text: JSON.stringify(value), stack: new Error().stack });`;

let context = createContext();
/** @type {object[]} */
const reports = [];

for await (const line of createInterface({ input: process.stdin })) {
  const { script, call } = JSON.parse(line);
  if (script) {
    context = createContext({ URL, URLSearchParams, btoa, report: (/** @type {object} */ it) => reports.push(it) });
    runInContext(SETUP, context);
  }
  try {
    runInContext(script ?? `recorder.restart(); ${call}`, context, script ? "a.js" : "call");
  } catch (/** @type {any} */ error) {
    reports.push({ event: "threw", text: error.name, stack: error.stack.slice(error.stack.indexOf("\n    at ")) });
  }
  await new Promise((resolve) => setImmediate(resolve));
  console.log(JSON.stringify(reports.splice(0)));
}
