/* global backwards, toJson */
/* exported probeMenus */

/**
 * Notes the items that the extension puts in the context menu, which no API gives back. `choose`
 * takes one of those that a right click would show, by its place or its title, and gives what a
 * listener is told of that.
 *
 * @param {Probe} probe
 */
function probeMenus(probe) {
  /** Each as JSON under its id, both backwards. @type {Map<string, string>} */
  const items = new Map();
  const read = (/** @type {string} */ kept) => JSON.parse(backwards(kept));
  const set = (/** @type {any} */ item) => items.set(backwards(item.id), backwards(toJson(item)));
  const list = () => [...items.values()].map(read);
  /** @type {(id: unknown) => void} */
  const remove = (id) => {
    if (!items.delete(backwards(id))) return;
    for (const child of list().filter((it) => it.parentId === id)) remove(child.id);
  };
  for (const api of ["contextMenus", "menus"]) {
    probe.wrapApi(`${api}.create`, (call, args) => {
      const id = call(args);
      set({ ...args[0], id });
      return id;
    });
    probe.wrapApi(`${api}.update`, (call, args) => {
      const kept = items.get(backwards(args[0]));
      if (kept) set({ ...read(kept), ...JSON.parse(toJson(args[1] ?? {})) });
      return call(args);
    });
    probe.wrapApi(`${api}.remove`, (call, args) => (remove(args[0]), call(args)));
    probe.wrapApi(`${api}.removeAll`, (call, args) => (items.clear(), call(args)));
  }

  /** @type {(target: {linkUrl?: string, mediaType?: string, editable?: boolean}, choice: number | string) => object | undefined} */
  const choose = (target, choice) => {
    const shown = ["all", "page", "selection", target.linkUrl && "link", target.mediaType, target.editable && "editable"];
    const all = list();
    const isShown = (/** @type {string} */ context) => shown.includes(context);
    const item = all
      .filter(({ id, title, contexts }) => title && (contexts?.some(isShown) ?? true) && !all.some((it) => it.parentId === id))
      .find(({ title }, index) => [index, title].includes(choice));
    if (!item) return undefined;
    const click = { menuItemId: item.id, parentMenuItemId: item.parentId };
    if (!["checkbox", "radio"].includes(item.type)) return click;
    const checked = item.type === "radio" || !item.checked;
    set({ ...item, checked });
    return { ...click, checked, wasChecked: Boolean(item.checked) };
  };
  return { choose, list };
}
