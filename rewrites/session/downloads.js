// Each side lists, changes and erases only its own downloads. Chromium shows an incognito instance the normal ones too.
"use strict";

if (settings.browser === "firefox" || incognify.side === "private") {
  const { native } = incognify;
  /** @param {any} download */
  const isOurs = (download) =>
    settings.browser === "firefox" ? incognify.sideOfDownload(download) === incognify.side : download.incognito;

  /** The limit counts what is left. @param {any} query */
  const search = async (query) =>
    (await native.downloads.search({ ...query, limit: 0 })).filter(isOurs).slice(0, query?.limit || undefined);

  incognify.answer(/^downloads\.search$/, (_, [query]) => search(query));
  incognify.answer(/^downloads\.erase$/, async (call, [query]) =>
    (await Promise.all((await search(query)).map(({ id }) => call({ id })))).flat(),
  );

  if (incognify.side === "private") {
    incognify.answer(/^downloads\.(cancel|pause|resume|removeFile|acceptDanger)$/, async (call, [id]) => {
      const [found] = await native.downloads.search({ id });
      return found && !isOurs(found) ? undefined : call(id);
    });
  }
}
