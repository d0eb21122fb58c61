// The private side can come by the id of a normal tab, since it reads the normal data. To it, such a tab is gone.
"use strict";

if (incognify.side === "private") {
  const { native } = incognify;
  /** Calls for one tab wait for one look-up, and so keep their order. @type {Map<string, Promise<boolean>>} */
  const known = new Map();

  /** An id that names nothing is left to the browser. @param {"tab" | "window" | "group"} kind @param {number} id */
  const isNormal = async (kind, id) => {
    const windowId = kind === "group" ? (await native.tabGroups.get(id)).windowId : id;
    return !(await (kind === "tab" ? native.tabs.get(id) : native.windows.get(windowId))).incognito;
  };

  /** @type {Handler} */
  async function unlessNormal(call, args, path) {
    const details = Object.assign({}, ...(path === "tabs.sendMessage" ? [] : args));
    const first = /^windows|Window|ClosedTab|VisibleTab/.test(path) ? "window" : /^tabGroups/.test(path) ? "group" : "tab";
    const named = { tab: [details.tabId, details.tabIds, details.target?.tabId], window: [details.windowId], group: [] };
    // With one argument, that is the factor.
    if (path !== "tabs.setZoom" || args.length > 1) /** @type {any[]} */ (named[first]).push(args[0]);
    for (const kind of /** @type {const} */ (["tab", "window", "group"])) {
      for (const id of named[kind].flat().filter((id) => Number.isInteger(id) && id >= 0)) {
        if (!known.has(kind + id)) known.set(kind + id, isNormal(kind, id).catch(() => false));
        if (await known.get(kind + id)) throw new Error(`Invalid ${kind} ID: ${id}`);
      }
    }
    return call(...args);
  }

  incognify.answer(/^tabs\.(create|duplicate|update|reload|discard|remove|move\w*|highlight|hide|show|(un)?group)$/, unlessNormal);
  incognify.answer(/^tabs\.(sendMessage|capture\w+|detectLanguage|go\w+|setZoom\w*|toggleReaderMode)$/, unlessNormal);
  incognify.answer(/^((tabs|scripting)\.(executeScript|\w+CSS)|userScripts\.execute|webNavigation\.get\w+)$/, unlessNormal);
  incognify.answer(/^(windows\.(create|update|remove)|tabGroups\.(get|move|update))$/, unlessNormal);
  incognify.answer(/^(sessions\.((set|remove)\w+Value|forgetClosedTab)|search\.(query|search))$/, unlessNormal);
}
