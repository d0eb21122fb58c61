// A download from the private side keeps its file, but enters only the private list of downloads.
"use strict";

{
  const { native, background } = incognify;
  /** @type {Map<number, Side>} */
  const known = new Map();
  /** Firefox lets no private download read a blob of the background, so these are normal ones until the session ends. */
  const privateBlobs = (incognify.privateBlobs = background?.privateBlobs ?? new Set());

  /** @type {Runtime["sideOfDownload"]} */
  const sideOf = ({ id, incognito, url }) =>
    /** @type {Side} */ (known.set(id, incognito || privateBlobs.has(url) ? "private" : "normal").get(id));
  incognify.sideOfDownload = sideOf;
  /** @param {number} id @param {Audience} ifGone */
  const lookUp = (id, ifGone) =>
    known.get(id) ?? native.downloads.search({ id }).then(([found]) => (found ? sideOf(found) : ifGone));

  incognify.divide(/^downloads\.onCreated$/, ([download]) => sideOf(download), { inOrder: true });
  incognify.divide(/^downloads\.onChanged$/, ([{ id }]) => lookUp(id, "private"), { inOrder: true });
  incognify.divide(/^downloads\.onErased$/, ([id]) => known.get(id) ?? "both", { inOrder: true });

  if (incognify.side === "private") {
    incognify.answer(/^downloads\.download$/, (call, [options]) => {
      const isOwnBlob = Boolean(background) && options.url.startsWith("blob:");
      if (isOwnBlob) privateBlobs.add(options.url);
      return call({ ...options, cookieStoreId: undefined, incognito: !isOwnBlob });
    });
  }

  incognify.sweeps.push(async () => {
    for (const url of [...privateBlobs]) await native.downloads.erase({ url }).finally(() => privateBlobs.delete(url));
  });
}
