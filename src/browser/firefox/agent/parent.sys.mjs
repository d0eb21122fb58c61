// The Firefox driver's hands in the parent process. It works the browser's windows itself, and
// asks child.sys.mjs for whatever happens inside a page.

/* global Cc, ChromeUtils, Ci, IOUtils, JSProcessActorParent, Services */

const lazy = {};
ChromeUtils.defineESModuleGetters(lazy, {
  AddonManager: "resource://gre/modules/AddonManager.sys.mjs",
  AddonSettings: "resource://gre/modules/addons/AddonSettings.sys.mjs",
  ExtensionCommon: "resource://gre/modules/ExtensionCommon.sys.mjs",
  ExtensionParent: "resource://gre/modules/ExtensionParent.sys.mjs",
  ExtensionPermissions: "resource://gre/modules/ExtensionPermissions.sys.mjs",
  listen: "resource://incognify/line.sys.mjs",
  PrivateBrowsingUtils: "resource://gre/modules/PrivateBrowsingUtils.sys.mjs",
  setTimeout: "resource://gre/modules/Timer.sys.mjs",
});

const { PATIENCE, browserWindows } = loadScript("resource://incognify/windows.js");
const windows = browserWindows({
  PrivateBrowsingUtils: lazy.PrivateBrowsingUtils,
  Services,
  setTimeout: lazy.setTimeout,
  browserDocument: "chrome://browser/content/browser.xhtml",
  focusInWindow() {
    currentPage().focus();
    // Input that is made inside a page does not count as the user being there.
    Cc["@mozilla.org/widget/useridleservice;1"].getService(Ci.nsIUserIdleServiceInternal).resetIdleTimeOut(0);
  },
});
const { loading, tabs, until, untilLoaded } = windows;

let extensionId;
let extensionHost;
let isInSidebar = false;
/** A small window in which the extension has opened a page of its own. */
let ownWindow;
let hasCrashed = false;
const consoleMessages = [];

/**
 * Runs a command. JSON text goes in and out, since Marionette reads meaning into objects.
 * Once a page's process has crashed, the answer is `false`.
 */
export async function call(name, json) {
  const value = await commands[name](...JSON.parse(json));
  if (hasCrashed) return false;
  // Lone surrogates are not Unicode, and Rust refuses them.
  return JSON.stringify(value ?? null, (_, part) => (typeof part === "string" ? part.toWellFormed() : part));
}

export class IncognifyParent extends JSProcessActorParent {
  receiveMessage({ data }) {
    consoleMessages.push(data);
  }
}

const commands = {
  ...windows.commands,

  /** Gives the port on which it takes all further calls. */
  async start(certificate, host) {
    extensionHost = host;
    Cc["@mozilla.org/security/x509certdb;1"].getService(Ci.nsIX509CertDB).addCertFromBase64(certificate, "C,,");
    Services.ppmm.sharedData.set("incognify:origin", extensionOrigin());
    Services.ppmm.sharedData.flush();
    ChromeUtils.registerProcessActor("Incognify", {
      parent: { esModuleURI: "resource://incognify/parent.sys.mjs" },
      child: {
        esModuleURI: "resource://incognify/child.sys.mjs",
        observers: ["content-document-global-created"],
      },
      safeForUntrustedWebProcess: true,
    });
    // It writes a private page's description into the history entry of a normal visit to that address.
    ChromeUtils.unregisterWindowActor("ContentMeta");
    Services.console.registerListener(noteScriptError);
    Services.obs.addObserver((dialog) => lazy.setTimeout(() => dialog.close(), 0), "common-dialog-loaded");
    Services.obs.addObserver(() => (hasCrashed = true), "oop-frameloader-crashed");

    // Marionette needs a window to run in, and Firefox one to stay alive. No extension can close this one.
    const anchor = Services.ww.openWindow(null, "chrome://extensions/content/dummy.xhtml", "_blank", "chrome", null);
    await until(() => anchor.location.protocol === "chrome:" && anchor.document.readyState === "complete");
    return lazy.listen(call);
  },

  /** Tells whether the extension has private access. */
  async install(path, id) {
    extensionId = id;
    const hosts = JSON.parse(Services.prefs.getStringPref("extensions.webextensions.uuids", "{}"));
    Services.prefs.setStringPref("extensions.webextensions.uuids", JSON.stringify({ ...hosts, [id]: extensionHost }));
    // Granted first, since a later grant would start the extension a second time.
    await lazy.ExtensionPermissions.add(id, { permissions: ["internal:privateBrowsingAllowed"], origins: [] });
    await installFile(await IOUtils.getFile(path));

    await until(extension);
    await extension()?.policy.readyPromise;
    if (!extension()) throw new Error("it was installed, but did not start");
    if (extension().manifest.background) {
      await until(() => extension().backgroundState === "running");
    }
    // Firefox opens it by itself, and what it hears of the first page must not be a matter of timing.
    if (extension().manifest.sidebar_action?.open_at_install) await until(hasSidebarLoaded, PATIENCE / 10);
    return extension().privateBrowsingAllowed;
  },

  async uninstall() {
    await (await lazy.AddonManager.getAddonByID(extensionId))?.uninstall();
    await until(() => !extension());
  },

  async visit(url) {
    await focusPage();
    await loading(() => tabs().selectedBrowser.fixupAndLoadURIString(url, { triggeringPrincipal: systemPrincipal() }));
  },

  async newTab(url) {
    await focusPage();
    const open = () => {
      tabs().selectedTab = tabs().addTab(url, { triggeringPrincipal: systemPrincipal(), skipAnimation: true });
    };
    await (url === "about:blank" ? open() : loading(open));
  },

  async followExtension() {
    await windows.commands.followExtension();
    await until(() => (popup() ? isShown(popup()) : !isPopupOnItsWay()), PATIENCE / 4);
    const opened = [...Services.wm.getEnumerator("navigator:browser")].find((it) => !it.closed && !it.toolbar.visible && it !== windows.current);
    if (opened && !ownPage()) {
      const browser = () => opened.gBrowser?.selectedBrowser;
      const hasPage = () => browser()?.currentURI.schemeIs("about") === false && !browser().webProgress.isLoadingDocument;
      await until(() => opened.closed || hasPage(), PATIENCE / 20);
      if (!opened.closed && hasPage() && hasLoaded(browser())) ownWindow = opened;
    }
    if (!ownPage()) return null;
    return lazy.PrivateBrowsingUtils.isWindowPrivate(ownWindow) ? "private" : "normal";
  },

  async containerTab() {
    await focusPage();
    if (lazy.PrivateBrowsingUtils.isWindowPrivate(windows.current)) return false;
    tabs().selectedTab = tabs().addTab("about:blank", { triggeringPrincipal: systemPrincipal(), skipAnimation: true, userContextId: 1 });
    return true;
  },

  async moveTab() {
    await focusPage();
    if (tabs().tabs.length < 2) return false;
    const other = tabs().replaceTabWithWindow(tabs().selectedTab);
    if (!(await until(() => other.gBrowserInit?.delayedStartupFinished))) return false;
    tabs().adoptTab(other.gBrowser.selectedTab, { tabIndex: tabs().tabs.length, selectTab: true });
    other.close();
    await focusPage();
    return true;
  },

  async groupTab(label) {
    await focusPage();
    return Boolean(tabs().addTabGroup?.([tabs().selectedTab], { label, insertBefore: tabs().selectedTab }));
  },

  async changeTab(change) {
    await focusPage();
    const tab = tabs().selectedTab;
    if (change.zoom) await windows.current.FullZoom.setZoom(change.zoom / 100);
    else if (change === "mute") tab.toggleMuteAudio();
    else tabs()[tab.pinned ? "unpinTab" : "pinTab"](tab);
  },

  async bookmark() {
    await focusPage();
    const { bookmarks } = windows.current.PlacesUtils;
    const { currentURI, contentTitle } = tabs().selectedBrowser;
    await bookmarks.insert({ parentGuid: bookmarks.unfiledGuid, url: currentURI.spec, title: contentTitle });
  },

  async press(keys) {
    await focusPage();
    await askPage("press", { keys });
    await untilLoaded();
  },

  async useMouse(events) {
    await focusPage();
    await askPage("mouse", { events });
    await untilLoaded();
  },

  openPopup: () => clickButton(buttonOf("browserActionFor") ?? buttonOf("pageActionFor")),

  openPageAction: () => clickButton(buttonOf("pageActionFor")),

  async openSidebar() {
    await commands.closePopup();
    await focusPage();
    const action = lazy.ExtensionParent.apiManager.global.sidebarActionFor?.(extension());
    if (!action) return false;
    action.open(windows.current);
    isInSidebar = true;
    return until(hasSidebarLoaded);
  },

  async closePopup() {
    if (ownPage()) ownWindow.close();
    await until(() => !ownPage());
    if (isInSidebar && !windows.current.closed) windows.current.SidebarController.hide();
    isInSidebar = false;
    popup()?.closest("panel").hidePopup();
    await until(() => !popup());
  },

  async rightClick(point) {
    await withContextMenu(point, () => {});
  },

  async chooseMenuItem(point, choice) {
    if (!["menus", "contextMenus"].some((name) => extension()?.hasPermission(name))) return false;
    const prefix = lazy.ExtensionCommon.makeWidgetId(extensionId);
    let item;
    await withContextMenu(point, (menu) => {
      const items = [...menu.querySelectorAll(`menuitem[id^="${prefix}-menuitem-"]:not([disabled])`)];
      item = items.find((item, index) => choice === index || choice === item.getAttribute("label"));
      item?.doCommand();
    });
    return Boolean(item);
  },

  async runCommand(name) {
    await focusPage();
    const shortcuts = extension()?.shortcuts;
    if (!(await shortcuts?.commands)?.has(name)) return false;
    shortcuts.onCommand(name);
    return true;
  },

  async evaluateInPage(expression) {
    await focusPage();
    return unwrap(await askPage("evaluateInPage", { expression }));
  },

  async evaluateInExtension(expression) {
    return (await askAll("evaluateInExtension", { extensionId, expression })).map(unwrap);
  },

  async takeConsole() {
    // What a process sent before it answers has arrived by then.
    await askAll("ping");
    return consoleMessages.splice(0);
  },

  searchMemory(needles) {
    return askAll("searchMemory", { extensionId, needles });
  },

  async suspendBackground() {
    await extension().terminateBackground({ disableResetIdleForTest: true });
  },
};

const extension = () => lazy.ExtensionParent.GlobalManager.getExtension(extensionId);
const extensionOrigin = () => `moz-extension://${extensionHost}/`;
const systemPrincipal = () => Services.scriptSecurityManager.getSystemPrincipal();

const POPUP = "browser.webextension-popup-browser:not(.webextension-preload-browser)";
const popup = () => (windows.current.closed ? null : windows.current.document.querySelector(POPUP));
const isPopupOnItsWay = () => !windows.current.closed && Boolean(windows.current.document.querySelector(".webextension-preload-browser"));

const sidebarBrowser = () => windows.current.SidebarController?.browser.contentDocument?.getElementById("webext-panels-browser");
const sidebar = () => (isInSidebar ? sidebarBrowser() : null);

/** It may show a page from the web. */
function hasSidebarLoaded() {
  const browser = sidebarBrowser();
  return /^(moz-extension|https?)$/.test(browser?.currentURI?.scheme) && !browser.webProgress.isLoadingDocument;
}

const hasLoaded = (browser) => browser.currentURI?.schemeIs("moz-extension") && !browser.webProgress.isLoadingDocument;
const isShown = (browser) => browser.closest("panel").state === "open" && hasLoaded(browser);

const ownPage = () => (ownWindow?.closed === false ? ownWindow.gBrowser.selectedBrowser : null);

const currentPage = () => ownPage() ?? popup() ?? sidebar() ?? tabs().selectedBrowser;

async function focusPage() {
  if (!ownPage()) return windows.focusPage();
  ownWindow.focus();
  await until(() => !ownPage() || Services.focus.activeWindow === ownWindow);
  currentPage().focus();
}

const buttonOf = (finder) => lazy.ExtensionParent.apiManager.global[finder]?.(extension());

/** Tells whether a popup opened. */
async function clickButton(button) {
  await commands.closePopup();
  await focusPage();
  const tab = tabs().selectedTab;
  if (!button || !(button.action.isShownForTab?.(tab) ?? true)) return false;
  const hasPopup = button.action.getPopupUrl(tab);
  button.triggerAction(windows.current);
  if (!hasPopup) return false;
  // A popup may close itself at once.
  let appeared = false;
  await until(() => {
    appeared ||= Boolean(popup());
    return popup() ? isShown(popup()) : appeared;
  });
  return Boolean(popup());
}

/** Calls `use` while the menu is open, unless the page keeps it shut. */
async function withContextMenu(point, use) {
  await focusPage();
  const menu = windows.current.document.getElementById("contentAreaContextMenu");
  const allowed = await askPage("mouse", { events: [{ ...point, type: "contextmenu", button: 2, detail: 1 }] });
  if (!allowed || !(await until(() => menu.state === "open", PATIENCE / 4))) return;
  use(menu);
  menu.hidePopup();
  await until(() => menu.state === "closed");
}

function loadScript(address) {
  const scope = { Cc, Ci };
  Services.scriptloader.loadSubScript(address, scope);
  return scope;
}

async function installFile(file) {
  // Release builds take an unsigned extension only until they quit.
  if (lazy.AddonSettings.REQUIRE_SIGNING) return lazy.AddonManager.installTemporaryAddon(file);
  try {
    return await (await lazy.AddonManager.getInstallForFile(file)).install();
  } catch {
    // Only this kind of install says what is wrong with a manifest.
    return lazy.AddonManager.installTemporaryAddon(file).catch((error) => {
      throw new Error([error.message, ...(error.additionalErrors ?? [])].join(": "));
    });
  }
}

function askPage(name, data) {
  const { browsingContext } = currentPage();
  return ask(browsingContext?.currentWindowGlobal?.domProcess, name, { ...data, page: browsingContext?.id });
}

async function askAll(name, data) {
  const answers = await Promise.all(ChromeUtils.getAllDOMProcesses().map((process) => ask(process, name, data)));
  return answers.flatMap((answer) => answer ?? []);
}

/** Gives null for the parent process, which runs no extension code, and for one that has ended. */
async function ask(process, name, data) {
  if (!process?.childID || !process.canSend) return null;
  try {
    return await process.getActor("Incognify").sendQuery(name, data);
  } catch (error) {
    if (error.name === "AbortError") return null;
    throw error;
  }
}

function unwrap(outcome) {
  if (outcome?.error) throw new Error(outcome.error);
  return JSON.parse(outcome?.json ?? "null");
}

/** Uncaught errors of all processes are forwarded to this one. */
function noteScriptError(message) {
  if (message instanceof Ci.nsIScriptError && message.flags === 0 && message.sourceName.startsWith(extensionOrigin())) {
    // The report of a content security policy comes also when the script catches the exception.
    const stack = message.category.startsWith("CSP") ? null : `${message.sourceName}:${message.lineNumber}:${message.columnNumber}`;
    consoleMessages.push({ isError: true, text: message.errorMessage, stack });
  }
}
