// In split mode incognito windows have a menu of their own, but `onInstalled`, where most extensions fill it, fires
// in the normal instance only. So the normal side keeps a list of its items, and each private session starts from it.
"use strict";

{
  const { native } = incognify;
  /** @typedef {{ id: string | number, parentId?: string | number }} Item */
  const list = incognify.sharedRecord("menus");
  const ignoreError = () => void native.runtime.lastError;

  if (incognify.side === "normal") {
    /** @param {Item[]} items @param {Item["id"]} removed @returns {Item[]} */
    const without = (items, removed) =>
      items
        .filter(({ parentId }) => parentId === removed)
        .reduce(
          (rest, child) => without(rest, child.id),
          items.filter(({ id }) => id !== removed),
        );

    /** @type {Record<string, (items: Item[], ...args: any[]) => Item[]>} */
    const edits = {
      create: (items, added) => (items.some(({ id }) => id === added.id) ? items : [...items, added]),
      update: (items, id, changes) => items.map((item) => (item.id === id ? { ...item, ...changes } : item)),
      remove: without,
      removeAll: () => [],
    };

    incognify.intercept(/^contextMenus\.(create|update|remove|removeAll)$/, (call, args, path) => {
      const result = call(...args);
      const copies = JSON.parse(JSON.stringify(args));
      list.update((items) => edits[path.split(".")[1]](items ?? [], ...copies));
      return result;
    });
  } else {
    // An item of its own takes the place of the copy.
    incognify.intercept(/^contextMenus\.create$/, (call, args) => {
      if (args[0].id != null) native.contextMenus.remove(args[0].id).catch(() => {});
      return call(...args);
    });

    incognify.onceInSession("menus", async () => {
      for (const item of (await list.read()) ?? []) native.contextMenus?.create(item, ignoreError);
    });
  }
}
