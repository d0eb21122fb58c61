// Compares lists of request rules, and makes one shorter without changing what it matches.
"use strict";

{
  /** @typedef {RequestRule} Rule */
  /** A longer pattern may exceed the memory that the browser allows for one. */
  const FILTERS_IN_A_PATTERN = 6;
  const WHOLE_HOST = /^\|\|([a-z0-9.-]+)\^$/;

  /** The same for rules that do the same, however the browser has filled them in. @param {Rule} rule */
  const textOf = (rule) =>
    JSON.stringify({ ...rule, id: null, priority: rule.priority ?? 1 }, (_, part) => {
      if (Object(part) !== part || Array.isArray(part)) return part ?? undefined;
      return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
    });

  /** @param {string} filter */
  const asPattern = (filter) =>
    filter.replace(/^\|\||[^\w]/g, (token, at) => {
      if (token === "||") return "^[^/]+//([^/]*\\.)?";
      if (token === "|" && (at === 0 || at === filter.length - 1)) return at === 0 ? "^" : "$";
      return token === "*" ? ".*" : token === "^" ? "([^\\w.%-]|$)" : `\\${token}`;
    });

  /** Joins rules that differ only in their `urlFilter`, until there are `excess` fewer. @param {Rule[]} alike @param {number} excess */
  async function joined(alike, excess) {
    const [{ condition, ...rest }] = alike;
    const having = (/** @type {object} */ match) => ({ ...rest, condition: { ...condition, urlFilter: undefined, ...match } });
    const hostOf = (/** @type {Rule} */ rule) => !condition.requestDomains && rule.condition.urlFilter?.match(WHOLE_HOST)?.[1];
    const requestDomains = alike.map(hostOf).filter(Boolean);
    /** @type {Rule[]} */
    const done = requestDomains.length > 0 ? [having({ requestDomains })] : [];
    const left = alike.filter((rule) => !hostOf(rule));
    while (left.length > 1 && done.length + left.length > alike.length - excess) {
      const some = left.splice(0, FILTERS_IN_A_PATTERN);
      const regex = some.map((rule) => asPattern(String(rule.condition.urlFilter))).join("|");
      const isCaseSensitive = Boolean(condition.isUrlFilterCaseSensitive);
      const { isSupported } = await incognify.native.declarativeNetRequest.isRegexSupported({ regex, isCaseSensitive });
      done.push(...(isSupported ? [having({ regexFilter: regex })] : some));
    }
    return [...done, ...left];
  }

  incognify.rules = {
    without(rules, others) {
      const texts = new Set(others.map(textOf));
      return rules.filter((rule) => !texts.has(textOf(rule)));
    },

    // The quota of session rules is a sixth of that of dynamic rules.
    async fitted(rules, room) {
      let excess = rules.length - room;
      if (!(excess > 0)) return rules;
      const fewer = rules.filter(({ condition }) => !condition.urlFilter);
      const groups = Map.groupBy(
        rules.filter(({ condition }) => condition.urlFilter),
        (rule) => textOf({ ...rule, condition: { ...rule.condition, urlFilter: undefined } }),
      );
      for (const alike of groups.values()) {
        const group = excess > 0 ? await joined(alike, excess) : alike;
        excess -= alike.length - group.length;
        fewer.push(...group);
      }
      return fewer;
    },
  };
}
