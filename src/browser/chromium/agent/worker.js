// The Chromium driver's hands. The DevTools protocol can open only throw-away profiles that no
// extension sees, while an extension can open the real incognito window.

/** Milliseconds to wait for what the extension under test can keep from ever happening. */
const PATIENCE = 20_000;

let isPrivate = false;
const windowIds = new Map();
/** The id of a further window that is in use. */
let furtherId = null;

self.commands = {
  async useWindow(wantsPrivate) {
    [isPrivate, furtherId] = [wantsPrivate, null];
    await focusCurrentWindow();
  },

  focus: () => focusCurrentWindow(),

  async leaveWindow() {
    const own = [isPrivate, furtherId];
    await self.commands.useWindow(false);
    [isPrivate, furtherId] = own;
  },

  async newWindow() {
    furtherId = (await chrome.windows.create({ incognito: isPrivate, url: "about:blank" })).id;
    await untilLoaded(await activeTab());
    await focusCurrentWindow();
  },

  async closeWindow() {
    if ((await windowsOfItsKind()).length < 2) return false;
    await chrome.windows.remove(await currentWindowId());
    await self.commands.useWindow(isPrivate);
    return true;
  },

  async closePrivateWindows() {
    const windows = await chrome.windows.getAll();
    await Promise.all(windows.filter((each) => each.incognito).map(({ id }) => chrome.windows.remove(id)));
  },

  async newTab(url) {
    await untilLoaded(await chrome.tabs.create({ windowId: await currentWindowId(), url }));
  },

  async switchTab(index) {
    const [tab] = await chrome.tabs.query({ windowId: await currentWindowId(), index });
    if (tab) await chrome.tabs.update(tab.id, { active: true });
    return Boolean(tab);
  },

  async closeTab() {
    const tabs = await chrome.tabs.query({ windowId: await currentWindowId() });
    if (tabs.length > 1) await chrome.tabs.remove(tabs.find((tab) => tab.active).id);
    return tabs.length > 1;
  },

  async moveTab() {
    const { id, windowId, incognito } = await activeTab();
    if ((await chrome.tabs.query({ windowId })).length < 2) return false;
    await chrome.windows.create({ tabId: id, incognito });
    await chrome.tabs.move(id, { windowId, index: -1 });
    await chrome.tabs.update(id, { active: true });
    return true;
  },

  async groupTab(title) {
    const { id, windowId } = await activeTab();
    await chrome.tabGroups.update(await chrome.tabs.group({ tabIds: id, createProperties: { windowId } }), { title });
    return true;
  },

  async changeTab(change) {
    const { id, pinned, mutedInfo } = await activeTab();
    if (change.zoom) await chrome.tabs.setZoom(id, change.zoom / 100);
    else await chrome.tabs.update(id, change === "pin" ? { pinned: !pinned } : { muted: !mutedInfo.muted });
  },

  async bookmark() {
    const { title, url } = await activeTab();
    await chrome.bookmarks.create({ title, url });
  },

  async untilLoaded() {
    await untilLoaded(await activeTab());
  },

  /** The active tab, and the id that its page has in the DevTools protocol. */
  async activePage() {
    const tab = await activeTab();
    return { tab, target: await targetOf(tab) };
  },

  /** The page and the kind of a small window in which the extension at `origin` shows a page of its own. */
  async ownWindow(origin) {
    const tabs = await chrome.tabs.query({ windowType: "popup" });
    const tab = tabs.find((it) => (it.pendingUrl ?? it.url).startsWith(origin));
    if (!tab) return null;
    await untilLoaded(tab);
    const target = await targetOf(tab);
    return target ? [target, tab.incognito ? "private" : "normal"] : null;
  },
};

const targetOf = async ({ id }) => (await chrome.debugger.getTargets()).find(({ tabId }) => tabId === id)?.id;

const windowsOfItsKind = async () => (await chrome.windows.getAll()).filter((each) => each.incognito === isPrivate);

async function focusCurrentWindow() {
  const id = await currentWindowId();
  // Without a window manager, a window does not lose the focus when another takes it.
  for (const other of await chrome.windows.getAll()) {
    if (other.id !== id) await chrome.windows.update(other.id, { state: "minimized" });
  }
  await chrome.windows.update(id, { state: "normal", focused: true });
}

/** Opens the window if it never was open, or if the extension has closed it. */
async function currentWindowId() {
  const windows = await windowsOfItsKind();
  if (windows.some(({ id }) => id === furtherId)) return furtherId;
  if (!windows.some(({ id }) => id === windowIds.get(isPrivate))) {
    const window = windows[0] ?? (await chrome.windows.create({ incognito: isPrivate, url: "about:blank" }));
    windowIds.set(isPrivate, window.id);
    await untilLoaded(await activeTab());
  }
  return windowIds.get(isPrivate);
}

/** A window whose last tab the extension has closed is still listed for a moment. */
async function activeTab() {
  for (const deadline = Date.now() + PATIENCE; ; await new Promise((resolve) => setTimeout(resolve, 5))) {
    const [tab] = await chrome.tabs.query({ windowId: await currentWindowId(), active: true });
    if (tab || Date.now() > deadline) return tab;
  }
}

async function untilLoaded({ id }) {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; ) {
    const tab = await chrome.tabs.get(id).catch(() => null);
    if (!tab || (tab.status === "complete" && !tab.pendingUrl)) return;
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
