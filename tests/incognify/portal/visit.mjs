// Uses the portal in Chromium as a person would, and holds the API's answers to its description.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import { argv, env, getuid } from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import Ajv from "ajv";
import puppeteer from "puppeteer-core";

/* global document, fetch, getComputedStyle */

const [executablePath, address, token, markup, file, downloadPath] = argv.slice(2);
const PATIENCE_MS = 600_000;

const browser = await puppeteer.launch({
  executablePath,
  pipe: true,
  timeout: PATIENCE_MS,
  protocolTimeout: PATIENCE_MS,
  defaultViewport: { width: 1100, height: 760 },
  downloadBehavior: { policy: "allow", downloadPath },
  args: [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    // Chromium refuses to start as root with its sandbox on.
    ...(getuid() === 0 ? ["--no-sandbox"] : []),
  ],
});
try {
  await visit(await browser.newPage());
} finally {
  await browser.close();
}

async function visit(page) {
  page.setDefaultTimeout(PATIENCE_MS);
  const [mishaps, answers] = [[], []];
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("dialog", (dialog) => (dialog.type() === "confirm" || mishaps.push("alert")) && dialog.accept());
  page.on("console", (line) => /Policy|Trusted/.test(line.text()) && mishaps.push(line.text()));
  page.on("requestfinished", async (request) => {
    if (request.resourceType() !== "xhr") return;
    // The body is gone if the page has moved on.
    const body = await request.response().json().catch(() => null);
    if (body) answers.push({ url: request.url(), body });
  });
  const shown = (selector) => page.waitForSelector(selector, { visible: true });
  const text = (selector, frame = page) => frame.$eval(selector, (element) => element.textContent);

  await page.goto(`http://${address}/`);
  await shown("#token");
  await photograph(page, "sign-in");
  await page.keyboard.type(`${token}\n`);
  await shown("#drop");
  await photograph(page, "start");

  const input = await page.createCDPSession();
  const data = { items: [], files: [file], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await input.send("Input.dispatchDragEvent", { type, x: 550, y: 330, data });
  }
  await shown("#browser-stage[aria-current]");
  await photograph(page, "running");
  await shown("#actions");
  assert.equal(await text("#name"), basename(file));
  assert.equal(await text("#failure"), "");

  const report = await (await shown("#report iframe[height]")).contentFrame();
  assert.equal(await text("h1", report), "It leaks; a verified repair is attached");
  assert.equal(await text(".subject bdi", report), markup);
  assert.ok((await text(".path", report)).includes(markup));
  assert.match(await text(".added", report), /tab\.incognito/);
  assert.ok((await text(".code:has(.added)", report)).includes(markup));
  assert.equal(await report.$("img, script"), null);
  assert.equal(await page.$("#job img, #job script"), null);
  const isStyled = () => getComputedStyle(document.querySelector("h1")).color !== getComputedStyle(document.body).color;
  assert.ok(await report.evaluate(isStyled));
  await photograph(page, "done");

  // By keyboard: the name has the focus, and the download is next.
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.id), "get-repaired");
  await page.keyboard.press("Enter");
  while (!existsSync(downloadPath) || !readdirSync(downloadPath).some((name) => name.endsWith(".xpi"))) {
    await sleep(50);
  }

  await page.goto(`http://${address}/`);
  await shown("#recent a");
  assert.equal(await text("#recent a"), markup);
  assert.ok((await text("#recent small")).startsWith(basename(file)));
  await photograph(page, "recent");
  await page.click("#recent a");
  await (await shown("#delete")).click();
  await shown("#drop");
  await page.goBack();
  await shown("#problem");
  assert.match(await text("#problem"), /no such job/);

  assert.deepEqual(mishaps, []);
  await holdToDescription(answers);
}

async function holdToDescription(answers) {
  const description = await (await fetch(`http://${address}/openapi.json`)).json();
  const ajv = new Ajv({ unknownFormats: "ignore", logger: false }).addSchema(description, "api");
  const seen = new Set();
  for (const { url, body } of answers) {
    const schema = body.error ? "Refusal" : url.endsWith("/service") ? "Service" : body.jobs ? "Jobs" : "Job";
    assert.ok(ajv.validate(`api#/components/schemas/${schema}`, body), `${url}: ${ajv.errorsText()}`);
    seen.add(body.state ?? schema);
  }
  assert.ok(["Refusal", "Service", "Jobs", "running", "done"].every((kind) => seen.has(kind)), [...seen].join());
}

async function photograph(page, name) {
  for (const value of env.SCREENSHOTS ? ["dark", "light"] : []) {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    await page.screenshot({ path: `${env.SCREENSHOTS}/${name}-${value}.png`, fullPage: true });
  }
}
