// The two instances cannot message each other. What the normal one sets up once, and the private one needs too, is
// noted under a key of the runtime's own.
"use strict";

{
  const { storage } = incognify.native;
  const ask = /** @type {NonNullable<Runtime["askOverlay"]>} */ (incognify.askOverlay);

  /**
   * @param {() => Promise<any>} load
   * @param {(value: any) => Promise<unknown>} save
   * @returns {SharedRecord}
   */
  const createRecord = (load, save) => {
    const inTurn = incognify.createQueue();
    /** The edits that the next write will hold. @type {Listener[]} */
    let pending = [];
    return {
      // It sees the edits that were asked for before it, and no later one.
      read() {
        pending = [];
        return inTurn(load);
      },
      // One write for a whole run of calls.
      update(edit) {
        const edits = pending;
        if (edits.push(edit) > 1) return;
        inTurn(async () => {
          const before = await load();
          if (pending === edits) pending = [];
          const after = edits.reduce((value, each) => each(value), structuredClone(before));
          if (JSON.stringify(after) !== JSON.stringify(before)) await save(after);
        });
      },
    };
  };

  incognify.sharedRecord = (name) => {
    const key = `incognify:${name}`;
    return createRecord(
      async () => (await storage.local.get(key))[key],
      (value) => storage.local.set({ [key]: value }),
    );
  };

  /** A record of the private side's own, which outlives a suspended worker but not the session. */
  incognify.sessionRecord = (key) =>
    createRecord(
      async () => (await ask({ area: "records", method: "get", argument: [key] }))[key],
      (value) => ask({ area: "records", method: "set", argument: { [key]: value } }),
    );

  /** Runs a job once in each private session, however often the worker is started. */
  incognify.onceInSession = (name, job) =>
    incognify.starts.push(async () => {
      const isDone = incognify.sessionRecord(`${name}-done`);
      if (await isDone.read()) return;
      await job();
      isDone.update(() => true);
    });

  if (incognify.side === "normal") {
    const levels = incognify.sharedRecord("access");
    incognify.answer(/^storage\.(local|sync|session)\.setAccessLevel$/, async (call, [options], path) => {
      await call(options);
      levels.update((all) => ({ ...all, [path.split(".")[1]]: options.accessLevel }));
    });
  }
}
