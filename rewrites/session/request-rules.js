// Dynamic request rules are kept on disk, and all rules apply in every window. The private side therefore edits a
// copy of each list, and what it adds takes effect as session rules that are limited to the private tabs.
"use strict";

{
  /** @typedef {browser.declarativeNetRequest.Rule} Rule */
  const FIRST_PRIVATE_ID = 2_000_000_000;
  const { native } = incognify;
  const isNormal = (/** @type {Rule} */ rule) => rule.id < FIRST_PRIVATE_ID;

  /** Replaces all rules of the private side. @param {Rule[]} rules */
  const enforce = async (rules) => {
    const stale = (await native.declarativeNetRequest.getSessionRules()).filter((rule) => !isNormal(rule));
    if (stale.length === 0 && rules.length === 0) return;
    await native.declarativeNetRequest.updateSessionRules({
      removeRuleIds: stale.map(({ id }) => id),
      addRules: rules.map((rule, index) => ({ ...rule, id: FIRST_PRIVATE_ID + index })),
    });
  };

  if (incognify.side === "normal") {
    incognify.answer(/^declarativeNetRequest\.getSessionRules$/, async (call, args) =>
      (await call(...args)).filter(isNormal),
    );
    incognify.host?.sweeps.push(() => native.declarativeNetRequest && enforce([]));
  } else {
    const ask = /** @type {NonNullable<Runtime["askOverlay"]>} */ (incognify.askOverlay);
    let queue = Promise.resolve();

    /** @param {() => Promise<any>} job */
    const inTurn = (job) => {
      const result = queue.then(job);
      queue = result.then(
        () => {},
        () => {},
      );
      return result;
    };

    /** @returns {Promise<Record<string, { removed: number[], added: Rule[] }>>} */
    const readEdits = async () => ({
      Dynamic: { removed: [], added: [] },
      Session: { removed: [], added: [] },
      ...(await ask({ area: "records", method: "get", argument: ["Dynamic", "Session"] })),
    });

    /** @param {Awaited<ReturnType<typeof readEdits>>} edits */
    const applyToPrivateTabs = async (edits) => {
      const open = (await native.tabs.query({})).filter((tab) => tab.incognito).map((tab) => Number(tab.id));
      const limited = [...edits.Session.added, ...edits.Dynamic.added].map(
        ({ condition: { excludedTabIds, ...condition }, ...rule }) => {
          const tabIds = open.filter((id) => (condition.tabIds?.includes(id) ?? true) && !excludedTabIds?.includes(id));
          return { ...rule, condition: { ...condition, tabIds } };
        },
      );
      await enforce(limited.filter((rule) => rule.condition.tabIds.length > 0));
    };

    incognify.answer(/^declarativeNetRequest\.(get|update)(Dynamic|Session)Rules$/, (call, [options], path) =>
      inTurn(async () => {
        const list = path.includes("Dynamic") ? "Dynamic" : "Session";
        const edits = await readEdits();
        const { removed, added } = edits[list];
        if (path.includes(".get")) {
          const normal = (await call()).filter(
            (/** @type {Rule} */ rule) => isNormal(rule) && !removed.includes(rule.id),
          );
          return [...normal, ...added].filter(({ id }) => options?.ruleIds?.includes(id) ?? true);
        }
        const replaced = [
          ...(options.removeRuleIds ?? []),
          ...(options.addRules ?? []).map((/** @type {Rule} */ { id }) => id),
        ];
        edits[list] = {
          removed: [...new Set([...removed, ...replaced])],
          added: [...added.filter(({ id }) => !replaced.includes(id)), ...(options.addRules ?? [])],
        };
        await applyToPrivateTabs(edits);
        await ask({ area: "records", method: "set", argument: edits });
      }),
    );

    if (incognify.overlay) {
      const refresh = () => native.declarativeNetRequest && inTurn(async () => applyToPrivateTabs(await readEdits()));
      native.tabs.onCreated.addListener(refresh);
      native.tabs.onRemoved.addListener(refresh);
      refresh();
    }
  }
}
