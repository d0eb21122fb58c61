// A download from the private side keeps its file, but enters only the private list of downloads.
"use strict";

{
  /** @type {Map<number, Side>} */
  const known = new Map();

  /** @param {{ id: number, incognito: boolean }} download @returns {Side} */
  const sideOf = ({ id, incognito }) => /** @type {Side} */ (known.set(id, incognito ? "private" : "normal").get(id));
  /** @param {number} id @param {Audience} ifGone */
  const lookUp = (id, ifGone) =>
    known.get(id) ?? incognify.native.downloads.search({ id }).then(([found]) => (found ? sideOf(found) : ifGone));

  incognify.divide(/^downloads\.onCreated$/, ([download]) => sideOf(download), { inOrder: true });
  incognify.divide(/^downloads\.onChanged$/, ([{ id }]) => lookUp(id, "private"), { inOrder: true });
  incognify.divide(/^downloads\.onErased$/, ([id]) => known.get(id) ?? "both", { inOrder: true });

  incognify.answer(/^downloads\.search$/, async (call, args) =>
    (await call(...args)).filter((/** @type {any} */ download) => sideOf(download) === incognify.side),
  );

  if (incognify.side === "private") {
    incognify.answer(/^downloads\.download$/, (call, [options]) =>
      call({ ...options, cookieStoreId: undefined, incognito: true }),
    );
  }
}
