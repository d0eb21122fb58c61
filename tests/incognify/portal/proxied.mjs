// Uses the portal in Firefox, through a proxy on loopback that adds TLS and has a name of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { basename } from "node:path";
import { argv, env } from "node:process";
import puppeteer from "puppeteer-core";

/* global DataTransfer, DragEvent, File, document */

const [executablePath, address, token, pemFile, older, newer] = argv.slice(2);
const PATIENCE_MS = 120_000;

const pem = readFileSync(pemFile);
const cookies = [];
const proxy = createServer({ key: pem, cert: pem }, (incoming, outgoing) => {
  const { method, headers } = incoming;
  const onward = request(`http://${address}${incoming.url}`, { method, headers }, (answer) => {
    cookies.push(...(answer.headers["set-cookie"] ?? []));
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
  });
  incoming.pipe(onward);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const { port } = proxy.address();

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  timeout: PATIENCE_MS,
  acceptInsecureCerts: true,
  extraPrefsFirefox: { "network.dns.forceResolve": "127.0.0.1", "network.proxy.type": 0 },
});
try {
  await visit();
} finally {
  await browser.close();
  proxy.close().closeAllConnections();
}

async function open(context, url) {
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(url);
  return page;
}

function shows(page, selector, text) {
  const isShown = (selector, text) => {
    const element = document.querySelector(selector);
    return element?.checkVisibility() && element.textContent.includes(text);
  };
  return page.waitForFunction(isShown, { polling: 100 }, selector, text);
}

async function visit() {
  const start = `https://review.test:${port}/`;
  const list = await open(browser, start);
  await shows(list, "#drop", "Drop a package");
  const page = await open(browser, start);
  await shows(page, "#drop", "Drop a package");
  await (await page.$("#file")).uploadFile(older);
  await shows(page, "#actions", "Download");
  assert.equal(await page.$eval("#name", (it) => it.textContent), basename(older));

  await page.evaluate(
    (name, bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    basename(newer),
    [...readFileSync(newer)],
  );
  await shows(page, "#comparison", "1 added, 0 removed");
  await shows(page, "#comparison li", "silent: address under state.visits");
  await page.waitForSelector("#report iframe[height]");
  await photograph(page, "compared");

  // That page was open before either upload.
  await list.bringToFront();
  await shows(list, "#recent li:nth-child(1)", "2 findings · worst: silent");
  await shows(list, "#recent li:nth-child(2)", "Pins 1.0");

  const operator = await open(await browser.createBrowserContext(), start);
  await shows(operator, "#as-operator", "operator");
  assert.equal(await operator.$("#recent li"), null);
  await operator.click("#as-operator");
  await operator.keyboard.type(token);
  await Promise.all([operator.waitForNavigation(), operator.click("#sign-in button")]);
  await shows(operator, "#recent li:nth-child(2)", basename(older));
  await photograph(operator, "operator");
  await operator.select("select[name=trigger]", "silent");
  await shows(operator, "#recent li:only-child", basename(newer));

  const heading = async (url) => (await open(browser, url)).$eval("h1", (it) => it.textContent);
  assert.equal(await heading(`${start}nothing`), "there is nothing at this address");
  assert.match(await heading(`https://other.test:${port}/`), /does not go by this host name/);
  assert.ok(cookies.length > 0 && cookies.every((it) => it.endsWith("; Secure")), cookies.join("\n"));
}

async function photograph(page, name) {
  if (env.SCREENSHOTS) await page.screenshot({ path: `${env.SCREENSHOTS}/${name}.png`, fullPage: true });
}
