// A listener that is added in `onInstalled` or `onStartup`, or when the user turns it on in a normal window, must serve
// private windows too. Those events do not reach the private instance. So where it lacks a listener that the normal one
// has, it is given the event that led to it, while what else that event would do is held back. So it is if
// the extension sets its variables up in one of those.
"use strict";

{
  /** How long after an event a new listener is put down to it. */
  const CAUSE_MS = 10_000;
  /** How long the private instance has to add the listener, once it has the event. */
  const REPLAY_MS = 3000;
  /** A handler that gives no promise is taken to be done when it has not asked its storage for this long. */
  const QUIET_MS = 50;
  const { native } = incognify;
  /** @type {{ path: string, listener: Listener, isAdded: () => boolean, cause?: Cause, time: number }[]} */
  const added = [];
  const listenersOf = (/** @type {string} */ path) => added.filter((it) => it.path === path && it.isAdded());
  /** @type {{ start?: Cause, message?: Cause }} */
  const latest = {};

  /** @returns {LateListener[]} */
  const late = () =>
    added.flatMap(({ path, cause, time, isAdded }) =>
      cause && isAdded() ? [{ path, cause, delay: time - cause.time, count: listenersOf(path).length }] : [],
    );
  const record = /** @type {SharedRecord} */ (settings.browser === "chromium" && incognify.sharedRecord("late"));
  const tell = () =>
    settings.browser === "chromium" ? record.update(late) : incognify.host?.session?.view?.incognify?.catchUp?.();

  incognify.adapt(
    /^((tabs|windows|webNavigation|webRequest|proxy|cookies|downloads|menus|contextMenus|commands|\w*[aA]ction|omnibox)\.on\w+|runtime\.on(Installed|Startup|Message|Connect))$/,
    (event, path) =>
      incognify.wrapEvent(event, (listener, filter) => {
        const causes = [/^(web|proxy)/.test(path) ? latest.message : undefined, latest.start];
        const cause = causes.find((it) => it && Date.now() < it.time + CAUSE_MS);
        // One that is for a single tab or window is not for the other side.
        if (filter?.tabId == null && filter?.windowId == null) {
          added.push({ path, listener, cause, time: Date.now(), isAdded: () => event.hasListener(listener) });
          if (cause) queueMicrotask(tell);
        }
        return listener;
      }),
  );

  if (incognify.side === "normal") {
    incognify.lateListeners = late;
    if (settings.browser === "chromium") record.update((earlier) => earlier && late());
    incognify.rewriteEvent(/^runtime\.on(Installed|Startup)$/, (args, path) => {
      latest.start = { path, args, time: Date.now() };
      return args;
    });
    // Chromium ends an idle worker with its listeners, so none can rest on a message.
    if (settings.browser === "firefox") {
      incognify.rewriteEvent(/^runtime\.onMessage$/, (args, path) => {
        const isFromOwnPage = args[1].url?.startsWith(native.runtime.getURL(""));
        if (isFromOwnPage) latest.message = { path, args: structuredClone(args.slice(0, 2)), time: Date.now() };
        return args;
      });
    }
  } else {
    const pause = (/** @type {number} */ time) => new Promise((resolve) => (AbortSignal.timeout(time).onabort = resolve));
    const isMissing = (/** @type {LateListener} */ { path, count }) => listenersOf(path).length < count;
    /** @type {(wanted: LateListener, deadline: number) => Promise<void>} */
    const waitFor = async (wanted, deadline) => {
      while (isMissing(wanted) && Date.now() < deadline) await pause(5);
    };
    const inTurn = incognify.createQueue();
    /** Set during a replay. It is called when the handler has come to a call that is held back. @type {Listener | undefined} */
    let halt;

    incognify.answer(/^storage\.\w+\.(set|remove|clear)$/, (call, args) => (halt ? undefined : call(...args)));
    // There is no true answer to give, so what waits for one of these does not go on.
    incognify.answer(
      /^((tabs|windows)\.(create|update|reload|remove)|(notifications|bookmarks|contextualIdentities)\.create|downloads\.download|runtime\.(openOptionsPage|reload))$/,
      (call, args) => (halt ? (halt(), new Promise(() => {})) : call(...args)),
    );

    // Extensions inject their content scripts into the tabs that are older than they are. A private tab has them already.
    const declared = (native.runtime.getManifest().content_scripts ?? []).flatMap((/** @type {any} */ it) => [it.js ?? [], it.css ?? []].flat());
    const isDeclared = (/** @type {string} */ file) => declared.some((/** @type {string} */ it) => native.runtime.getURL(it) === native.runtime.getURL(file));
    incognify.answer(/^(tabs|scripting)\.(executeScript|insertCSS)$/, (call, args) => {
      const files = args.flatMap((it) => it?.files ?? it?.file ?? []);
      return halt && files.length > 0 && files.every(isDeclared) ? [] : call(...args);
    });

    /** @param {Pick<Cause, "path" | "args">} cause @param {(deadline: number) => Promise<unknown>} finish */
    async function run({ path, args }, finish) {
      const deadline = Date.now() + REPLAY_MS;
      const halted = new Promise((resolve) => (halt = resolve));
      const runs = listenersOf(path).map(async ({ listener }) => listener(...structuredClone(args), () => {}));
      await Promise.race([Promise.allSettled(runs), halted, pause(REPLAY_MS)]);
      await finish(deadline);
      halt = undefined;
    }

    /** @param {Pick<Cause, "path" | "args">} cause @param {LateListener} wanted */
    async function replay(cause, wanted) {
      if (listenersOf(cause.path).length > 0 && isMissing(wanted)) await run(cause, (deadline) => waitFor(wanted, deadline));
    }

    /** @type {(() => Promise<void>) | undefined} */
    let setUp;
    if (settings.startsByEvent) {
      let lastRead = 0;
      incognify.answer(/^storage\.\w+\.get$/, (call, args) => call(...args).finally(() => (lastRead = Date.now())));
      setUp = async () => {
        await pause(0);
        const reason = settings.browser === "firefox" ? "browser_update" : "chrome_update";
        const path = listenersOf("runtime.onStartup").length > 0 ? "runtime.onStartup" : "runtime.onInstalled";
        await run({ path, args: path === "runtime.onStartup" ? [] : [{ reason }] }, async (deadline) => {
          do await pause(QUIET_MS);
          while (Date.now() < Math.min(lastRead + QUIET_MS, deadline));
        });
      };
    }

    /** @type {Set<number>} */
    const replayed = new Set();
    incognify.catchUp = () =>
      inTurn(async () => {
        if (settings.browser === "firefox") await setUp?.().then(() => (setUp = undefined));
        /** @type {LateListener[]} */
        const all = (settings.browser === "chromium" ? await record.read() : incognify.background?.lateListeners()) ?? [];
        // The event may only have come first, and the instance may yet add the listener by itself.
        const now = Date.now();
        await Promise.all(all.map((wanted) => waitFor(wanted, now + Math.min(3 * wanted.delay, CAUSE_MS))));
        for (const wanted of all.filter(isMissing)) {
          if (replayed.has(wanted.cause.time)) continue;
          replayed.add(wanted.cause.time);
          // That does the same with less fuss, where there is a handler for it.
          if (wanted.cause.path === "runtime.onInstalled") await replay({ path: "runtime.onStartup", args: [] }, wanted);
          await replay(wanted.cause, wanted);
        }
      });
    if (settings.browser === "chromium") {
      // A worker that is woken has lost those variables in the original too.
      if (setUp && /** @type {any} */ (globalThis).serviceWorker?.state === "parsed") {
        const done = inTurn(setUp);
        incognify.starts.push(() => done);
      }
      incognify.starts.push(() => void incognify.catchUp?.());
    }
  }
}
