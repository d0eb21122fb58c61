// Shows each side only its own windows, tabs and pages, and makes "the current window" one of its own.
"use strict";

{
  const { native, sides, answer } = incognify;
  const CURRENT = -2;
  /** @type {number | undefined} */
  let lastFocused;

  const isOurs = (/** @type {any} */ thing) => sides.of(thing) === incognify.side || incognify.off;

  // The user's switch decides what is ours.
  if (settings.userSwitch) {
    answer(/^(tabs|windows|tabGroups)\.(get\w*|query)$/, (call, args) => {
      const result = call(...args);
      return Promise.allSettled([incognify.ready, result]).then(() => result);
    });
  }

  incognify.ownWindow = async () => {
    if (settings.userSwitch) await incognify.ready;
    const own = (await native.windows.getAll()).filter(isOurs);
    return (own.find(({ focused }) => focused) ?? own.find(({ id }) => id === lastFocused) ?? own.at(-1))?.id;
  };

  if (incognify.role !== "page" && native.windows) {
    // Only a listener added during start-up wakes a suspended background, which this one is not worth.
    addEventListener("load", () =>
      native.windows.onFocusChanged.addListener((id) => {
        if (sides.windows.get(id) === incognify.side) lastFocused = id;
      }),
    );
  }

  answer(/^tabs\.query$/, (call, args) =>
    call(...args).then(async (/** @type {any[]} */ tabs) => {
      const own = tabs.filter(isOurs);
      const { currentWindow, lastFocusedWindow, ...query } = args[0] ?? {};
      const meantCurrent = currentWindow || lastFocusedWindow || query.windowId === CURRENT;
      // The options page may be in a private window, whose tabs it must not take those of another for.
      if (!meantCurrent || own.length === tabs.length || (incognify.role === "page" && !lastFocusedWindow)) return own;
      const windowId = await incognify.ownWindow();
      return windowId === undefined ? [] : call({ ...query, windowId });
    }),
  );

  answer(/^tabs\.get$/, (call, [id]) =>
    call(id).then((/** @type {any} */ tab) => (isOurs(tab) ? tab : Promise.reject(new Error(`Invalid tab ID: ${id}`)))),
  );

  answer(/^windows\.getAll$/, (call, args) => call(...args).then((/** @type {any[]} */ windows) => windows.filter(isOurs)));

  answer(/^windows\.get(Current|LastFocused)?$/, (call, args) =>
    call(...args).then(async (/** @type {any} */ found) => {
      if (isOurs(found)) return found;
      if (args[0] >= 0) throw new Error(`Invalid window ID: ${args[0]}`);
      const id = await incognify.ownWindow();
      if (id !== undefined) return native.windows.get(id, { populate: "tabs" in found });
      // Callers count on an answer, so they get the window's frame without its content.
      return { ...found, title: "", ...(found.tabs && { tabs: [] }) };
    }),
  );

  answer(/^tabGroups\.query$/, async (call, args) => {
    const groups = await call(...args);
    const owners = await Promise.all(
      groups.map((/** @type {any} */ group) => sides.ofWindow(group.windowId, "nobody")),
    );
    return groups.filter(
      (/** @type {any} */ _, /** @type {number} */ index) => owners[index] === incognify.side || incognify.off,
    );
  });

  if (incognify.role !== "page") {
    // Without an id these act on whatever has the focus. A page's own window is already the right one.
    answer(
      /^tabs\.(capture(Visible)?Tab|detectLanguage|executeScript|go\w+|(insert|remove)CSS|reload|toggleReaderMode|update)$/,
      (call, args, path) => {
        if ((typeof args[0] === "number" && args[0] >= 0) || incognify.background?.host.isIdle()) return call(...args);
        return incognify.ownWindow().then(async (windowId) => {
          if (windowId === undefined) throw new Error("No current window");
          const id =
            path === "tabs.captureVisibleTab" ? windowId : (await native.tabs.query({ windowId, active: true }))[0].id;
          return call(id, ...args.filter((argument) => Object(argument) === argument));
        });
      },
    );
  }

  if (incognify.side === "private") {
    // An address opened in a normal window would enter the history.
    answer(/^windows\.create$/, (call, [details]) => call({ ...details, incognito: details?.incognito ?? true }));
    if (incognify.background) {
      answer(/^tabs\.create$/, async (call, [details]) => {
        const windowId = details.windowId >= 0 ? details.windowId : await incognify.ownWindow();
        if (windowId === undefined) throw new Error("No current window");
        return call({ ...details, windowId });
      });
      answer(/^search\.(query|search)$/, async (call, [details]) => {
        if (details.tabId == null && (await sides.ofFocus()) !== "private") throw new Error("No current window");
        return call(details);
      });
    }
  }

  /** @param {any} background */
  const ownBackground = (background) =>
    incognify.side === "private" ? (background?.incognify.host.session?.view ?? null) : background;
  incognify.intercept(/^extension\.getBackgroundPage$/, (call) => ownBackground(call()));
  answer(/^runtime\.getBackgroundPage$/, (call) => call().then(ownBackground));
  incognify.intercept(/^extension\.getViews$/, (call, args) =>
    call(...args).filter((/** @type {View} */ view) => (view.incognify?.side ?? "normal") === incognify.side),
  );
  answer(/^runtime\.getContexts$/, async (call, args) =>
    (await call(...args)).filter(
      (/** @type {any} */ { incognito, documentUrl }) =>
        (incognito || incognify.isPrivateInstance(documentUrl)) === (incognify.side === "private"),
    ),
  );
}
