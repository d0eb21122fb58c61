// In split mode incognito windows have a menu of their own, but `onInstalled`, where most extensions fill it, fires
// in the normal instance only. So each side keeps a list of its items, and a private session starts from the normal
// one. The lists also make up for `removeAll`, which empties the menus of both sides.
"use strict";

{
  const { native } = incognify;
  /** @typedef {{ id: string | number, parentId?: string | number }} Item */
  const normal = incognify.sharedRecord("menus");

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

  /** @param {SharedRecord} list @param {string} method @param {any[]} args */
  const note = (list, method, args) => {
    const copies = JSON.parse(JSON.stringify(args));
    list.update((items) => edits[method](items ?? [], ...copies));
  };

  if (incognify.side === "normal") {
    const clearings = incognify.sharedRecord("menus-cleared");
    incognify.intercept(/^contextMenus\.(create|update|remove|removeAll)$/, (call, args, path) => {
      const result = call(...args);
      note(normal, path.split(".")[1], args);
      if (path.endsWith("All")) clearings.update((count) => (count ?? 0) + 1);
      return result;
    });
  } else {
    const own = incognify.sessionRecord("menus");
    /** Those that are there already stay as they are. @param {any[]} [items] */
    const show = (items) => items?.forEach((item) => native.contextMenus?.create(item, () => void native.runtime.lastError));
    const drop = (/** @type {Item["id"]} */ id) => native.contextMenus.remove(id).catch(() => {});
    /** Undefined until the extension empties the menu. @type {Set<Item["id"]> | undefined} */
    let createdSince;

    // An item of its own takes the place of the copy.
    incognify.intercept(/^contextMenus\.create$/, (call, args) => {
      const { id } = args[0];
      if (id == null) return call(...args);
      drop(id);
      note(own, "remove", [id]);
      const result = call(...args);
      note(own, "create", args);
      createdSince?.add(id);
      return result;
    });

    incognify.answer(/^contextMenus\.(update|remove)$/, async (call, args, path) => {
      const before = own.read();
      const result = call(...args);
      note(own, path.split(".")[1], args);
      return result.catch(async (/** @type {Error} */ error) => {
        // The normal side may just have emptied the menu.
        if (!(await before)?.some((/** @type {Item} */ { id }) => id === args[0])) throw error;
        show(await before);
        return call(...args);
      });
    });

    incognify.answer(/^contextMenus\.removeAll$/, async () => {
      const created = (createdSince = new Set());
      const before = own.read();
      note(own, "removeAll", []);
      const isStale = (/** @type {Item} */ { id }) => !created.has(id) && !createdSince?.has(id);
      await Promise.all(((await before) ?? []).filter(isStale).map((/** @type {Item} */ { id }) => drop(id)));
    });

    incognify.onceInSession("menus", async () => {
      const items = (await normal.read()) ?? [];
      if (createdSince) return;
      for (const item of items) note(own, "create", [item]);
      show(items);
    });

    if (uses(/^contextMenus\.removeAll/)) {
      native.storage?.onChanged.addListener(async (changes) => {
        if ("incognify:menus-cleared" in changes) show(await own.read());
      });
    }
  }
}
