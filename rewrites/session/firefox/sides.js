// Tells which side a window or tab belongs to.
"use strict";

{
  const { native } = incognify;
  /** @type {Map<number, Side>} */
  const windows = incognify.background?.sides?.windows ?? new Map();

  /** Takes a tab or a window. @type {Runtime["sides"]["of"]} */
  const of = (thing) => {
    const side = thing.incognito ? "private" : "normal";
    windows.set(Number(thing.windowId ?? thing.id), side);
    return side;
  };

  incognify.sides = {
    windows,
    of,
    ofWindow: (id, ifGone) => windows.get(id) ?? native.windows.get(id).then(of, () => windows.get(id) ?? ifGone),
    ofFocus: () =>
      incognify.background?.host.isIdle() ? "normal" : native.windows.getLastFocused().then(of, () => "private"),
  };
}
