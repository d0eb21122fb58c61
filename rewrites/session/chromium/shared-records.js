// The two instances cannot message each other. What the normal one sets up once, and the private one needs too, is
// noted under a key of the runtime's own.
"use strict";

{
  const { storage } = incognify.native;
  const inTurn = incognify.createQueue();

  incognify.sharedRecord = (name) => {
    const key = `incognify:${name}`;
    const read = async () => (await storage.local.get(key))[key];
    /** @type {Listener[]} */
    let pending = [];
    return {
      read,
      // One write for a whole run of calls.
      update(edit) {
        if (pending.push(edit) > 1) return;
        inTurn(async () => {
          const before = await read();
          const edits = pending;
          pending = [];
          const after = edits.reduce((value, each) => each(value), structuredClone(before));
          if (JSON.stringify(after) !== JSON.stringify(before)) await storage.local.set({ [key]: after });
        });
      },
    };
  };

  /** Runs a job once in each private session, however often the worker is started. */
  incognify.onceInSession = (name, job) =>
    incognify.starts.push(async () => {
      const { serve } = await /** @type {Promise<Overlay>} */ (incognify.overlay);
      if ((await serve({ area: "records", method: "get", argument: [name] }))[name]) return;
      await job();
      await serve({ area: "records", method: "set", argument: { [name]: true } });
    });

  if (incognify.side === "normal") {
    const levels = incognify.sharedRecord("access");
    incognify.answer(/^storage\.(local|sync|session)\.setAccessLevel$/, async (call, [options], path) => {
      await call(options);
      levels.update((all) => ({ ...all, [path.split(".")[1]]: options.accessLevel }));
    });
  }
}
