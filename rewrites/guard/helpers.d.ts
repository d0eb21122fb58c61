// The guard helpers use callbacks, which `chrome.*` takes in every browser and manifest version.
declare namespace browser.tabs {
  function query(filter: _QueryQueryInfo, callback: (tabs: Tab[]) => void): void;
}

declare var incognifyTabs: { isPrivate(id: number): boolean };
declare var incognifyWhenTabsAreKnown: (
  listener: (...details: unknown[]) => unknown,
) => (...details: unknown[]) => unknown;
