// The browser has one menu for all windows. Each instance gets items of its own, and those of the side that has the
// focus are shown. Firefox saves the items of a background that can be suspended, so there the private side makes
// none: private windows show the normal items, and the private instance handles their clicks.
"use strict";

{
  const { native, sides, background } = incognify;
  const PREFIX = "incognify-private:";
  const isPrivate = incognify.side === "private";
  const menusOf = (/** @type {any} */ api) => api.menus ?? api.contextMenus;

  /**
   * This context's top-level items, and whether the extension wants each visible.
   * @type {Map<string | number, boolean>}
   */
  const roots = new Map();
  let isShowing = !isPrivate;
  let unnamed = 0;

  const hasPrefix = (/** @type {unknown} */ id) => typeof id === "string" && id.startsWith(PREFIX);
  const real = (/** @type {any} */ id) => (isPrivate && id != null ? PREFIX + id : id);
  const plain = (/** @type {any} */ id) => (hasPrefix(id) ? id.slice(PREFIX.length) : id);

  /** @type {(args: any[]) => Side} */
  const sideOfClick = ([info, tab]) => (hasPrefix(info.menuItemId) ? "private" : tab ? sides.of(tab) : "normal");
  /** @param {any[]} args */
  const withPlainIds = ([info, tab]) => {
    const copy = { ...info };
    for (const field of ["menuItemId", "parentMenuItemId"]) if (field in copy) copy[field] = plain(copy[field]);
    if (copy.menuIds)
      copy.menuIds = copy.menuIds.filter((/** @type {unknown} */ id) => isPrivate || !hasPrefix(id)).map(plain);
    return [copy, tab];
  };
  incognify.divide(/^(menus|contextMenus)\.on(Clicked|Shown)$/, sideOfClick);
  incognify.rewriteEvent(/^(menus|contextMenus)\.on(Clicked|Shown)$/, withPlainIds);

  /** @param {any} properties @param {boolean} isRoot */
  const translate = ({ onclick, parentId, ...properties }, isRoot) => ({
    ...properties,
    ...(parentId != null && { parentId: real(parentId) }),
    ...(isRoot && !isShowing && { visible: false }),
    ...(onclick !== undefined && {
      onclick:
        onclick &&
        ((/** @type {any[]} */ ...args) =>
          (incognify.off || sideOfClick(args) === incognify.side) && onclick(...withPlainIds(args))),
    }),
  });

  incognify.menus = {
    hasRival: false,
    show(visible) {
      if (visible === isShowing) return;
      isShowing = visible;
      for (const [id, isWanted] of roots)
        menusOf(native)
          .update(id, { visible: visible && isWanted })
          .catch(() => {});
    },
  };

  /** @param {any} api */
  const removeRoots = (api) => {
    const removals = [...roots.keys()].map((id) => menusOf(api).remove(id));
    roots.clear();
    return Promise.allSettled(removals).then(() => {});
  };

  if (isPrivate && (settings.suspends || incognify.role === "page")) {
    incognify.answer(/^(menus|contextMenus)\.(update|remove|removeAll)$/, () => undefined);
    incognify.intercept(/^(menus|contextMenus)\.create$/, (call, [properties, callback]) => {
      if (callback) queueMicrotask(callback);
      return properties.id ?? `#${++unnamed}`;
    });
  } else {
    /** The ids that the private instance made: it may also name items that only the normal one has. */
    const made = new Set();

    incognify.intercept(/^(menus|contextMenus)\.create$/, (call, [properties, ...rest]) => {
      const isRoot = properties.parentId == null;
      const named = isPrivate ? { ...properties, id: real(properties.id ?? `#${++unnamed}`) } : properties;
      const id = call(translate(named, isRoot), ...rest);
      if (isRoot) roots.set(id, properties.visible ?? true);
      if (isPrivate && made.add(id).size === 1) followFocus();
      return plain(id);
    });
    incognify.answer(/^(menus|contextMenus)\.update$/, (call, [id, properties]) => {
      if (isPrivate && !made.has(real(id))) return undefined;
      if (roots.has(real(id)) && properties.visible != null) roots.set(real(id), properties.visible);
      return call(real(id), translate(properties, roots.has(real(id))));
    });
    incognify.answer(/^(menus|contextMenus)\.remove$/, (call, [id]) => {
      roots.delete(real(id));
      return isPrivate && !made.has(real(id)) ? undefined : call(real(id));
    });
    incognify.answer(/^(menus|contextMenus)\.removeAll$/, (call) => {
      if (isPrivate || incognify.menus.hasRival) return removeRoots(native);
      roots.clear();
      return call();
    });
  }

  const followFocus = () => {
    const session = background?.host.session;
    if (!background || !session) return;
    const update = async () => {
      const hasFocus = (await sides.ofFocus()) === "private";
      if (session.signal.aborted) return;
      incognify.menus.show(hasFocus);
      background.menus.show(!hasFocus);
    };
    background.menus.hasRival = true;
    native.windows.onFocusChanged.addListener(update);
    update();
    session.signal.addEventListener("abort", () => {
      removeRoots(background.native);
      background.menus.hasRival = false;
      background.menus.show(true);
    });
  };
}
