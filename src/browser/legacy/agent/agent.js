// The driver's hands in Firefox 68. It takes the commands of the agent for current Firefox.

/* exported call */
var EXPORTED_SYMBOLS = ["call"];

const { Services } = ChromeUtils.import("resource://gre/modules/Services.jsm");
const { FileUtils } = ChromeUtils.import("resource://gre/modules/FileUtils.jsm");
const { OS } = ChromeUtils.import("resource://gre/modules/osfile.jsm");
const { PrivateBrowsingUtils } = ChromeUtils.import("resource://gre/modules/PrivateBrowsingUtils.jsm");
const { setTimeout } = ChromeUtils.import("resource://gre/modules/Timer.jsm");
const { addOn } = ChromeUtils.import("resource://incognify/add-on.js");
const { bridge } = ChromeUtils.import("resource://incognify/bridge.js");
const { clock } = ChromeUtils.import("resource://incognify/clock.js");
const { loader } = ChromeUtils.import("resource://incognify/loader.js");
const { searchMemory } = ChromeUtils.import("resource://incognify/memory.js");
const { overlays } = ChromeUtils.import("resource://incognify/overlays.js");
const { probe } = ChromeUtils.import("resource://incognify/probe.js");
const { sdk } = ChromeUtils.import("resource://incognify/sdk.js");
const { PATIENCE, browserWindows } = ChromeUtils.import("resource://incognify/windows.js");

/** The reasons that `bootstrap.js` is given, from 1. */
const REASONS = [
  "APP_STARTUP",
  "APP_SHUTDOWN",
  "ADDON_ENABLE",
  "ADDON_DISABLE",
  "ADDON_INSTALL",
  "ADDON_UNINSTALL",
  "ADDON_UPGRADE",
  "ADDON_DOWNGRADE",
];

const windows = browserWindows({
  PrivateBrowsingUtils,
  Services,
  setTimeout,
  browserDocument: "chrome://browser/content/browser.xul",
  focusInWindow: () => (field || tabs().selectedBrowser).focus(),
});
const { focusPage, loading, sleep, tabs, until } = windows;

/** The add-on's own text field, while it stands in for a popup. */
let field = null;

/** Runs a command. JSON text goes in and out, since Marionette reads meaning into objects. */
async function call(name, json) {
  if (!commands[name]) throw new Error(`a legacy add-on cannot be put through \`${name}\``);
  const value = await commands[name](...JSON.parse(json));
  return JSON.stringify(value === undefined ? null : value);
}

const commands = {
  ...windows.commands,

  async start(certificate) {
    Cc["@mozilla.org/security/x509certdb;1"].getService(Ci.nsIX509CertDB).addCertFromBase64(certificate, "C,,");
    // Nobody would answer a dialog, and a modal one would hold the run up.
    Services.obs.addObserver((window) => {
      window.addEventListener("load", () => window.gBrowser || setTimeout(() => window.close(), 0), { once: true });
    }, "domwindowopened");
    // This Marionette would go on looking for such a dialog, in a tab that may be gone by then.
    const { GeckoDriver } = ChromeUtils.import("chrome://marionette/content/driver.js");
    GeckoDriver.prototype._handleUserPrompts = () => {};
    await until(() => windows.current.gBrowserInit.delayedStartupFinished);
  },

  async install(folder, id, version, settings) {
    // The run without an extension installs one that has no code.
    if (!settings || addOn.root) return true;
    const installPath = new FileUtils.File(folder);
    const resourceURI = Services.io.newFileURI(installPath);
    Object.assign(addOn, { id, version, root: resourceURI.spec });
    probe.watchFor(JSON.parse(addOn.read(`${addOn.root}incognify/needles.json`) || "[]"));
    const starting = loader.register(folder);
    if (settings.kind === "overlay") {
      loader.setDefaultPreferences(folder);
      const { classes } = bridge.components(loader);
      for (const { contract, topic } of starting)
        addOn.start(contract, () => classes[contract].getService().observe(null, topic, null));
    } else {
      loader.overlays = [];
    }
    const setUp = (window) => (overlays.apply(window), sdk.watch(window));
    if (settings.kind === "sdk") addOn.start(settings.main, () => sdk.start(settings));
    windows.ofMode(false).forEach(setUp);
    Services.obs.addObserver(setUp, "browser-delayed-startup-finished");
    if (settings.kind === "bootstrapped")
      addOn.start("bootstrap.js", () => bootstrap({ id, version, installPath, resourceURI }));
    return true;
  },

  async visit(url) {
    await focusPage();
    await loading(() =>
      tabs().loadURI(url, { triggeringPrincipal: Services.scriptSecurityManager.getSystemPrincipal() }),
    );
  },

  async newTab(url) {
    await focusPage();
    const open = () => (tabs().selectedTab = tabs().addTrustedTab(url, { skipAnimation: true }));
    await (url === "about:blank" ? open() : loading(open));
  },

  async press(keys) {
    await focusPage();
    keys.forEach(pressKey);
    await untilLoaded();
  },

  async useMouse(events) {
    await focusPage();
    for (const { type, x, y, button, detail, modifiers } of events)
      page().windowUtils.sendMouseEvent(type, x, y, button, detail, modifiers);
    await untilLoaded();
  },

  moveTab: () => false,
  openPageAction: () => false,
  openSidebar: () => false,

  /** Such an add-on has no popup. Its text field stands in for one, or else its button is pressed. */
  async openPopup() {
    await focusPage();
    field = overlays.elementsIn(windows.current, "textbox").find((box) => box.getClientRects().length) || null;
    const [button] = overlays.elementsIn(windows.current, "toolbarbutton");
    if (!field && button) button.doCommand();
    sdk.buttons.slice(0, 1).forEach((press) => addOn.start("its button", press));
    return Boolean(field);
  },

  async closePopup() {
    if (field && field.value && !windows.current.closed) pressKey({ key: "Enter", code: "Enter", keyCode: 13 });
    field = null;
  },

  async chooseMenuItem({ x, y }, choice) {
    await focusPage();
    const items = () =>
      overlays.elementsIn(
        windows.current,
        "#contentAreaContextMenu menuitem[oncommand], #contentAreaContextMenu menuitem[command]",
      );
    if (items().length === 0) return false;
    const menu = windows.current.document.getElementById("contentAreaContextMenu");
    page().windowUtils.sendMouseEvent("contextmenu", x, y, 2, 1, 0);
    if (!(await until(() => menu.state === "open", PATIENCE / 4))) return false;
    const shown = items().filter((item) => !item.hidden && !item.disabled);
    const item = shown.find((item, index) => choice === index || choice === item.getAttribute("label"));
    if (item) item.doCommand();
    menu.hidePopup();
    await until(() => menu.state === "closed");
    return Boolean(item);
  },

  /** The name is the id of an element. */
  async runCommand(name) {
    await focusPage();
    const element = windows.current.document.getElementById(name);
    if (element) element.doCommand();
    return Boolean(element);
  },

  async evaluateInPage(expression) {
    await focusPage();
    const scope = field
      ? Cu.Sandbox(Services.scriptSecurityManager.getSystemPrincipal(), { sandboxPrototype: windows.current })
      : Cu.Sandbox(page(), { sandboxPrototype: page(), wantXrays: false });
    if (field)
      Object.defineProperty(scope, "document", { value: { documentElement: field, querySelectorAll: () => [field] } });
    const code = `Promise.resolve(${forFirefox68(expression)}\n).then((value) => JSON.stringify(value === undefined ? null : value))`;
    return JSON.parse(await Cu.evalInSandbox(code, scope));
  },

  /** A command for the probe, or else code for the browser's window. */
  async evaluateInExtension(expression) {
    const [, name, argument] = /^globalThis\.incognifyProbe\?\.(\w+)\((.*)\)$/.exec(expression) || [];
    if (name === "jump") return [clock.jump(JSON.parse(argument))];
    if (name === "settle") return [await settle()];
    if (name) return [];
    await focusPage();
    await addOn.start("the code of a step", () => windows.current.eval(expression));
    return [];
  },

  takeConsole: () => addOn.messages.splice(0),
  searchMemory,
};

const page = () => tabs().selectedBrowser.contentWindow;

/** The driver's own expressions use newer syntax only as a precaution. */
const forFirefox68 = (code) =>
  code
    .replace(/\?\.(?=[a-z])/gi, ".")
    .replace(/ \?\? /g, " || ")
    .replace(/:is\(/g, ":-moz-any(");

function bootstrap(data) {
  const scope = loader.newGlobal();
  REASONS.forEach((name, index) => (scope[name] = index + 1));
  loader.run(`${addOn.root}bootstrap.js`, scope);
  if (scope.install) scope.install(data, scope.ADDON_INSTALL);
  Services.obs.addObserver(
    () => scope.shutdown && scope.shutdown(data, scope.APP_SHUTDOWN),
    "quit-application-granted",
  );
  return scope.startup(data, scope.ADDON_INSTALL);
}

/** Waits for the queue of OS.File, through which a save may pass several times. */
async function settle() {
  for (let round = 0; round < 3; round++) await OS.File.exists(OS.Constants.Path.profileDir);
  await sleep(4);
  return false;
}

function pressKey(key) {
  const input = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
  input.beginInputTransactionForTests(windows.current);
  const held = [
    ["Shift", key.shiftKey],
    ["Control", key.ctrlKey],
    ["Alt", key.altKey],
  ].filter(([, isHeld]) => isHeld);
  const events = [...held.map(([name]) => ({ key: name })), key].map(
    (init) => new windows.current.KeyboardEvent("", init),
  );
  events.forEach((event) => input.keydown(event));
  events.reverse().forEach((event) => input.keyup(event));
}

/** A form is submitted a moment after its click. */
async function untilLoaded() {
  await sleep(0);
  await windows.untilLoaded();
}
