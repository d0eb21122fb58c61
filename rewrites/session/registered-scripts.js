// Registered scripts run in every window and are kept on disk, with the sites that they match. The private side
// therefore edits a copy of the list, and the scripts of the normal side go on running in private tabs.
"use strict";

if (incognify.side === "private") {
  const ask = /** @type {NonNullable<Runtime["askOverlay"]>} */ (incognify.askOverlay);
  const READERS = { scripting: "scripting.getRegisteredContentScripts", userScripts: "userScripts.getScripts" };
  const inTurn = incognify.createQueue();

  /** @typedef {{ id: string }} Script */
  /** @type {Partial<Record<string, (scripts: Script[], argument: any) => Script[]>>} */
  const edits = {
    register(scripts, added) {
      const duplicate = added.find((/** @type {Script} */ { id }) => scripts.some((script) => script.id === id));
      if (duplicate) throw new Error(`Duplicate script ID '${duplicate.id}'`);
      return [...scripts, ...added];
    },
    update: (scripts, updates) =>
      scripts.map((script) => ({ ...script, ...updates.find((/** @type {Script} */ { id }) => id === script.id) })),
    unregister: (scripts, filter) => scripts.filter(({ id }) => filter?.ids && !filter.ids.includes(id)),
  };

  incognify.answer(
    /^(scripting\.\w+ContentScripts|userScripts\.(register|update|unregister|getScripts))$/,
    (call, args, path) => {
      // The older userScripts.register takes one script, and keeps nothing on disk.
      if (path === "userScripts.register" && !Array.isArray(args[0])) return call(...args);
      const list = /** @type {keyof typeof READERS} */ (path.split(".")[0]);
      const edit = edits[path.match(/\.(register|update|unregister)/)?.[1] ?? ""];
      return inTurn(async () => {
        const { [list]: copy } = await ask({ area: "records", method: "get", argument: [list] });
        /** @type {Script[]} */
        const scripts = copy ?? (await (edit ? incognify.nativeAt(READERS[list]) : call)());
        if (!edit) return scripts.filter(({ id }) => args[0]?.ids?.includes(id) ?? true);
        await ask({ area: "records", method: "set", argument: { [list]: edit(scripts, args[0]) } });
      });
    },
  );
}
