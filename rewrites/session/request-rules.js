// Request rules apply in every window, and all but the session rules are kept on disk. The private side therefore
// edits a copy, and what differs takes effect as session rules that are limited to the private tabs.
"use strict";

{
  /** @typedef {RequestRule} Rule */
  /**
   * @typedef {object} RuleEdits
   * @property {{ removed: number[], added: Rule[] }} Dynamic
   * @property {{ removed: number[], added: Rule[] }} Session
   * @property {Record<string, boolean>} rulesets Whether each is on.
   * @property {Record<string, Record<number, boolean>>} staticRules The same for single rules of each.
   */
  /** No tab has this id, so it marks the rules of the private side. */
  const NO_TAB = 2 ** 31 - 1;
  /** A rule that allows everything at this priority hides the normal rules. Chromium overflows at twice as much. */
  const MASK = 2 ** 23;
  const { native } = incognify;
  /** It is absent until an optional permission is granted. @returns {any} */
  const api = () => native.declarativeNetRequest;
  const isNormal = (/** @type {Rule} */ rule) => !rule.condition.tabIds?.includes(NO_TAB);

  /** Replaces all rules of the private side. Tells whether there were any. @param {Rule[]} rules */
  const enforce = async (rules) => {
    /** @type {Rule[]} */
    const all = await api().getSessionRules();
    const removeRuleIds = all.filter((rule) => !isNormal(rule)).map(({ id }) => id);
    const taken = new Set(all.filter(isNormal).map(({ id }) => id));
    let id = 1_618_033_988;
    const addRules = rules.map((rule) => {
      while (taken.has(++id));
      return { ...rule, id };
    });
    if (removeRuleIds.length + addRules.length > 0) await api().updateSessionRules({ removeRuleIds, addRules });
    return removeRuleIds.length > 0;
  };

  if (incognify.side === "normal") {
    incognify.answer(/^declarativeNetRequest\.getSessionRules$/, async (call, args) =>
      (await call(...args)).filter(isNormal),
    );
    // Private rules give way where they take up an id or the quota.
    incognify.answer(/^declarativeNetRequest\.updateSessionRules$/, (call, args) =>
      call(...args).catch(async (/** @type {Error} */ error) =>
        /unique|duplicate|exceed/i.test(error.message) && (await enforce([])) ? call(...args) : Promise.reject(error),
      ),
    );
    incognify.sweeps.push(() => api() && enforce([]));
  } else {
    const ask = /** @type {NonNullable<Runtime["askOverlay"]>} */ (incognify.askOverlay);
    const inTurn = incognify.createQueue();

    /** @returns {Promise<RuleEdits | undefined>} */
    const storedEdits = async () => (await ask({ area: "records", method: "get", argument: ["rules"] })).rules;
    /** @returns {Promise<RuleEdits>} */
    const readEdits = async () =>
      (await storedEdits()) ?? {
        Dynamic: { removed: [], added: [] },
        Session: { removed: [], added: [] },
        rulesets: {},
        staticRules: {},
      };

    /** @type {(list: "Dynamic" | "Session") => Promise<Rule[]>} */
    const normalRules = async (list) => (await api()[`get${list}Rules`]()).filter(isNormal);
    /** @type {(list: "Dynamic" | "Session", edits: RuleEdits) => Promise<Rule[]>} */
    const ownRules = async (list, edits) => {
      const removed = new Set(edits[list].removed);
      return [...(await normalRules(list)).filter(({ id }) => !removed.has(id)), ...edits[list].added];
    };
    /** @type {(normal: any[], switches: Record<string, boolean>, wanted: boolean) => string[]} */
    const switched = (normal, switches, wanted) =>
      [...new Set([...normal.map(String), ...Object.keys(switches)])].filter((id) => (switches[id] ?? wanted) === wanted);
    const ownRulesets = async (/** @type {RuleEdits} */ edits) =>
      switched(await api().getEnabledRulesets(), edits.rulesets, true);
    /** @type {(rulesetId: string, edits?: RuleEdits) => Promise<number[]>} */
    const disabledIn = async (rulesetId, edits) =>
      switched(await api().getDisabledRuleIds({ rulesetId }), edits?.staticRules[rulesetId] ?? {}, false).map(Number);

    /** @type {(ids: string[], edits?: RuleEdits) => Promise<Rule[]>} */
    const staticRules = async (ids, edits) => {
      const resources = native.runtime.getManifest().declarative_net_request?.rule_resources ?? [];
      const lists = resources.filter(({ id }) => ids.includes(id)).map(async ({ id, path }) => {
        const disabled = new Set(await disabledIn(id, edits));
        /** @type {Rule[]} */
        const rules = await (await fetch(native.runtime.getURL(path))).json();
        return rules.filter((rule) => !disabled.has(rule.id));
      });
      return (await Promise.all(lists)).flat();
    };

    /** @param {Rule[]} rules */
    const enforceInPrivateTabs = async (rules) => {
      const open = (await native.tabs.query({})).filter((tab) => tab.incognito).map((tab) => Number(tab.id));
      const room = api().MAX_NUMBER_OF_SESSION_RULES - (await normalRules("Session")).length;
      const limited = (await incognify.rules.fitted(rules, room)).flatMap(
        ({ condition: { excludedTabIds, ...condition }, ...rule }) => {
          const tabIds = open.filter((id) => (condition.tabIds?.includes(id) ?? true) && !excludedTabIds?.includes(id));
          const inTabs = tabIds.length > 0 ? [{ ...rule, condition: { ...condition, tabIds: [...tabIds, NO_TAB] } }] : [];
          // The requests of the two instances cannot be told apart, so a rule that is meant for those holds for both.
          const { initiatorDomains: initiators, tabIds: wanted } = condition;
          const isForItself = (initiators?.includes(location.host) ?? wanted?.includes(-1)) && (wanted?.includes(-1) ?? true);
          const own = { initiatorDomains: [location.host], tabIds: [-1, NO_TAB] };
          return isForItself ? [...inTabs, { ...rule, condition: { ...condition, ...own } }] : inTabs;
        },
      );
      await enforce(limited);
    };

    /** @param {RuleEdits} edits */
    const apply = async (edits) => {
      /** @type {[string[], string[]]} */
      const [normalSets, ownSets] = await Promise.all([api().getEnabledRulesets(), ownRulesets(edits)]);
      // Static rules are many, so only the sets that differ are read.
      const isAlike = (/** @type {string} */ id) =>
        normalSets.includes(id) && ownSets.includes(id) && !edits.staticRules[id];
      const normal = [normalRules("Dynamic"), normalRules("Session"), staticRules(normalSets.filter((id) => !isAlike(id)))];
      const own = [ownRules("Dynamic", edits), ownRules("Session", edits), staticRules(ownSets.filter((id) => !isAlike(id)), edits)];
      const [have, want] = [(await Promise.all(normal)).flat(), (await Promise.all(own)).flat()];
      const extra = incognify.rules.without(want, have);
      if (incognify.rules.without(have, want).every(({ condition }) => condition.tabIds)) return enforceInPrivateTabs(extra);

      // No rule can be taken from some tabs alone. So all are hidden, and those that stay are laid over that.
      const mask = [{}, { resourceTypes: ["main_frame"] }].map((condition) => ({ condition, action: { type: "allow" } }));
      const all = /** @type {Rule[]} */ ([
        ...mask.map((rule) => ({ ...rule, priority: 0 })),
        ...want,
        ...(await staticRules(ownSets.filter(isAlike))),
      ]);
      const raised = all.map((rule) => ({ ...rule, priority: MASK + Math.min(rule.priority ?? 1, MASK - 1) }));
      // If they are too many, it is safer to go on blocking.
      return enforceInPrivateTabs(raised).catch(() => enforceInPrivateTabs(extra));
    };

    /** @param {(edits: RuleEdits) => void} change */
    const edit = (change) =>
      inTurn(async () => {
        const edits = await readEdits();
        change(edits);
        await apply(edits);
        await ask({ area: "records", method: "set", argument: { rules: edits } });
      });
    /** @type {(off: unknown[] | undefined, on: unknown[] | undefined) => Record<string, boolean>} */
    const switches = (off, on) =>
      Object.fromEntries([...(off ?? []).map((id) => [id, false]), ...(on ?? []).map((id) => [id, true])]);
    const listOf = (/** @type {string} */ path) => (path.includes("Dynamic") ? "Dynamic" : "Session");

    incognify.answer(/^declarativeNetRequest\.get(Dynamic|Session)Rules$/, (_, [filter], path) =>
      inTurn(async () =>
        (await ownRules(listOf(path), await readEdits())).filter(({ id }) => filter?.ruleIds?.includes(id) ?? true),
      ),
    );
    incognify.answer(/^declarativeNetRequest\.update(Dynamic|Session)Rules$/, (_, [{ addRules, removeRuleIds }], path) =>
      edit((edits) => {
        const { removed, added } = edits[listOf(path)];
        const replaced = new Set([...(removeRuleIds ?? []), ...(addRules ?? []).map((/** @type {Rule} */ { id }) => id)]);
        edits[listOf(path)] = {
          removed: [...new Set([...removed, ...replaced])],
          added: [...added.filter(({ id }) => !replaced.has(id)), ...(addRules ?? [])],
        };
      }),
    );
    incognify.answer(/^declarativeNetRequest\.getEnabledRulesets$/, () => inTurn(async () => ownRulesets(await readEdits())));
    incognify.answer(/^declarativeNetRequest\.updateEnabledRulesets$/, (_, [{ disableRulesetIds, enableRulesetIds }]) =>
      edit((edits) => Object.assign(edits.rulesets, switches(disableRulesetIds, enableRulesetIds))),
    );
    incognify.answer(/^declarativeNetRequest\.getDisabledRuleIds$/, (_, [{ rulesetId }]) =>
      inTurn(async () => disabledIn(rulesetId, await readEdits())),
    );
    incognify.answer(/^declarativeNetRequest\.updateStaticRules$/, (_, [{ rulesetId, disableRuleIds, enableRuleIds }]) =>
      edit((edits) => Object.assign((edits.staticRules[rulesetId] ??= {}), switches(disableRuleIds, enableRuleIds))),
    );

    incognify.starts.push(() => {
      const refresh = () =>
        inTurn(async () => {
          const edits = api() && (await storedEdits());
          if (api()) await (edits ? apply(edits) : enforce([]));
        });
      native.tabs.onCreated.addListener(refresh);
      refresh();
    });
  }
}
