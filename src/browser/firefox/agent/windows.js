// Works the browser's windows and tabs, in current Firefox and in Firefox 68. So it is a classic
// script, and is handed the modules, which the two import in different ways.

/* exported PATIENCE, browserWindows */
var EXPORTED_SYMBOLS = ["PATIENCE", "browserWindows"];

/** Milliseconds to wait for what an extension can keep from ever happening. */
var PATIENCE = 20000;

/**
 * @param {object} browser
 * @param {any} browser.PrivateBrowsingUtils
 * @param {any} browser.Services
 * @param {(callback: () => void, delay: number) => void} browser.setTimeout
 * @param {string} browser.browserDocument The address of a browser window.
 * @param {() => void} browser.focusInWindow Gives the focus to what the user would type into.
 */
function browserWindows({ PrivateBrowsingUtils, Services, setTimeout, browserDocument, focusInWindow }) {
  let wantsPrivate = false;
  let isLeft = false;
  let current = Services.wm.getMostRecentWindow("navigator:browser");

  const tabs = () => current.gBrowser;
  const sleep = (delay) => new Promise((resolve) => setTimeout(resolve, delay));
  const untilLoaded = () => until(() => current.closed || !tabs().selectedBrowser.webProgress.isLoadingDocument);

  const ofMode = (isPrivate) =>
    [...Services.wm.getEnumerator("navigator:browser")].filter(
      (window) => !window.closed && PrivateBrowsingUtils.isWindowPrivate(window) === isPrivate,
    );

  /** Tells whether the condition came true in time. */
  async function until(condition, patience = PATIENCE) {
    for (const deadline = Date.now() + patience; !condition(); await sleep(5)) {
      if (Date.now() > deadline) return false;
    }
    return true;
  }

  async function open(isPrivate) {
    const blank = Cc["@mozilla.org/supports-string;1"].createInstance(Ci.nsISupportsString);
    blank.data = "about:blank";
    const features = `chrome,dialog=no,all,${isPrivate ? "private" : "non-private"}`;
    const window = Services.ww.openWindow(null, browserDocument, "_blank", features, blank);
    if (!(await until(() => window.gBrowserInit && window.gBrowserInit.delayedStartupFinished, 3 * PATIENCE))) {
      throw new Error("a window did not open");
    }
    return window;
  }

  async function focusPage() {
    // The extension may have closed the window, or opened one of its own over it.
    if (!current || current.closed) {
      // In permanent private mode there is no normal window, and asking for one opens a private one.
      const isPrivate = wantsPrivate || PrivateBrowsingUtils.permanentPrivateBrowsing;
      current = ofMode(isPrivate)[0] || (await open(isPrivate));
    }
    if (isLeft) return;
    if (Services.focus.activeWindow !== current) {
      current.focus();
      await until(() => Services.focus.activeWindow === current);
    }
    focusInWindow();
  }

  /** Calls `start`, and waits until the tab that is then selected has loaded a page or given up. */
  async function loading(start) {
    const { LOCATION_CHANGE_SAME_DOCUMENT, STATE_STOP } = Ci.nsIWebProgressListener;
    const stopped = new Set();
    const listener = {
      onStateChange(browser, progress, request, flags) {
        const isOurs = request instanceof Ci.nsIChannel && request.originalURI.spec !== "about:blank";
        if (progress.isTopLevel && flags & STATE_STOP && isOurs) stopped.add(browser);
      },
      onLocationChange(browser, progress, request, location, flags) {
        if (progress.isTopLevel && flags & LOCATION_CHANGE_SAME_DOCUMENT) stopped.add(browser);
      },
    };
    const owner = tabs();
    owner.addTabsProgressListener(listener);
    start();
    const browser = owner.selectedBrowser;
    await until(() => !browser.isConnected || (stopped.has(browser) && !browser.webProgress.isLoadingDocument));
    owner.removeTabsProgressListener(listener);
  }

  const commands = {
    async useWindow(isPrivate) {
      wantsPrivate = isPrivate;
      isLeft = false;
      current = null;
      await focusPage();
    },

    async leaveWindow() {
      const [own, isPrivate] = [current, wantsPrivate];
      await commands.useWindow(false);
      [current, wantsPrivate, isLeft] = [own, isPrivate, true];
    },

    async newWindow() {
      current = await open(wantsPrivate);
      await focusPage();
    },

    async closeWindow() {
      await focusPage();
      if (ofMode(wantsPrivate).length < 2) return false;
      current.close();
      await commands.useWindow(wantsPrivate);
      return true;
    },

    async endPrivateSession() {
      if (ofMode(true).length === 0) return;
      let ended = false;
      Services.obs.addObserver(() => (ended = true), "last-pb-context-exited");
      ofMode(true).forEach((window) => window.close());
      if (!(await until(() => ended))) throw new Error("the private session did not end");
      await commands.useWindow(false);
    },

    async followExtension() {
      // A tab that has just been opened is busy before its page has begun to load.
      await until(() => current.closed || !tabs().selectedTab.hasAttribute("busy"));
      await untilLoaded();
    },

    async switchTab(index) {
      await focusPage();
      const tab = tabs().tabs[index];
      if (tab) tabs().selectedTab = tab;
      return Boolean(tab);
    },

    async closeTab() {
      await focusPage();
      if (tabs().tabs.length < 2) return false;
      tabs().removeCurrentTab({ animate: false, skipPermitUnload: true });
      return true;
    },
  };

  return {
    commands,
    focusPage,
    loading,
    ofMode,
    sleep,
    tabs,
    until,
    untilLoaded,
    get current() {
      return current;
    },
  };
}
