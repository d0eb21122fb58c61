/* global backwards, toJson */
/* exported probeMenus */

/**
 * Notes the items that the extension puts in the context menu, which Chromium tells nobody. The
 * returned function lists those that a right click would show.
 *
 * @param {Probe} probe
 */
function probeMenus(probe) {
  /** Each as JSON under its id, both backwards. @type {Map<string, string>} */
  const items = new Map();
  if (location.protocol === "chrome-extension:") {
    probe.wrapApi("contextMenus.create", (call, args) => {
      const { title, parentId, contexts } = args[0] ?? {};
      const id = call(args);
      items.set(backwards(id), backwards(toJson({ id, title, parentId, contexts })));
      return id;
    });
    probe.wrapApi("contextMenus.remove", (call, args) => (items.delete(backwards(args[0])), call(args)));
    probe.wrapApi("contextMenus.removeAll", (call, args) => (items.clear(), call(args)));
  }

  return (/** @type {{linkUrl?: string, srcUrl?: string, editable?: boolean}} */ target) => {
    const shown = ["all", "page", "selection", target.linkUrl && "link", target.srcUrl && "image", target.editable && "editable"];
    const all = [...items.values()].map((item) => JSON.parse(backwards(item)));
    const isShown = (/** @type {string} */ context) => shown.includes(context);
    return all.filter(
      ({ id, title, contexts }) => title && (contexts?.some(isShown) ?? true) && !all.some((item) => item.parentId === id),
    );
  };
}
