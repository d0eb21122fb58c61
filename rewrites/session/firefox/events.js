// Gives each event only to the side that it comes from. An event that belongs to no window, such as a new bookmark,
// is not listed, and reaches both sides.
"use strict";

{
  const { native, sides } = incognify;
  /** @type {{ pattern: RegExp, witness: Witness, inOrder?: boolean }[]} */
  const divisions = [];
  /** Set while an event waits for a look-up, so that later ones do not overtake it. @type {Promise<any> | undefined} */
  let backlog;

  incognify.route = (path, args, deliver) => {
    const division = divisions.find(({ pattern }) => pattern.test(path));
    const { witness, inOrder } = /** @type {(typeof divisions)[number]} */ (division);
    if (incognify.off) return deliver(incognify.side);
    const audience = witness(args);
    if (typeof audience === "string" && !(inOrder && backlog)) return deliver(audience);
    const turn = (backlog = Promise.all([audience, backlog]));
    return turn.then(([known]) => {
      if (backlog === turn) backlog = undefined;
      return deliver(known);
    });
  };

  incognify.divide = (pattern, witness, options) => {
    divisions.push({ pattern, witness, ...options });
    incognify.adapt(pattern, (event, path) => {
      if (incognify.background && incognify.role !== "page")
        return incognify.background.slots.eventFor(path, incognify.side);
      return incognify.wrapEvent(
        event,
        (listener) =>
          (...args) =>
            incognify.route(path, args, (audience) =>
              audience === incognify.side || audience === "both" ? listener(...args) : undefined,
            ),
      );
    });
  };

  const { divide } = incognify;
  const inOrder = { inOrder: true };
  /** @param {number} id @returns {Promise<Audience>} */
  const ofTab = (id) => native.tabs.get(id).then(sides.of, () => "private");

  divide(/^(tabs\.on(Created|Updated)|windows\.onCreated)$/, (args) => sides.of(args.at(-1)), inOrder);
  divide(/^tabs\.on(ZoomChange|Replaced)$/, ([tab]) => ofTab(tab.tabId ?? tab), inOrder);

  // These carry only numbers, so there is no harm in telling both sides of a window that is already gone.
  divide(/^windows\.onRemoved$/, ([id]) => sides.ofWindow(id, "both"), inOrder);
  divide(
    /^tabs\.on(Activated|Highlighted|Moved|Attached|Detached|Removed)$/,
    (args) => sides.ofWindow(args.at(-1).windowId ?? args.at(-1).newWindowId ?? args.at(-1).oldWindowId, "both"),
    inOrder,
  );
  divide(
    /^(webNavigation|tabGroups)\.on\w+$/,
    ([{ windowId, tabId }]) => (windowId >= 0 ? sides.ofWindow(windowId, "private") : ofTab(tabId)),
    inOrder,
  );

  // To each side, a window of the other is like another program: the focus has left.
  divide(
    /^windows\.onFocusChanged$/,
    ([id]) =>
      id < 0 || sides.windows.has(id) ? "both" : Promise.resolve(sides.ofWindow(id, "both")).then(() => "both"),
    inOrder,
  );
  incognify.rewriteEvent(/^windows\.onFocusChanged$/, ([id]) => [
    incognify.off || sides.windows.get(id) === incognify.side ? id : native.windows.WINDOW_ID_NONE,
  ]);

  divide(/^(webRequest\.on\w+|proxy\.onRequest)$/, ([{ incognito, originUrl }]) =>
    incognito || incognify.isPrivateInstance(originUrl) ? "private" : "normal",
  );
  divide(/^(action|browserAction|pageAction)\.onClicked$/, ([tab]) => sides.of(tab));
  divide(/^commands\.onCommand$/, ([, tab]) => (tab ? sides.of(tab) : sides.ofFocus()));
  divide(/^omnibox\.on\w+$/, sides.ofFocus);

  // The extension is installed, started and updated once, and only normal visits enter the history.
  divide(/^(runtime\.on(Installed|Startup|UpdateAvailable)|history\.on(Visited|TitleChanged))$/, () => "normal");
}
