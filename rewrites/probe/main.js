/* global Probe, ProbeClock, ProbeNeedles, probeActivity, probeAlarms, probeInjection, probeMenus, probeMessages */
/* global ProbeEffects, ProbeRecorder, probeCheckpoints, probeEvents, probeLateness, probeListeners, probePorts, probeSends */
/* global backwards, probeDialogs, probeRandom, probeShadows, probeSinks, probeState, probeSyncRate, probeThrows, probeWants, probeWebEffects, webStorage */
/* exported startProbe */

/**
 * Sets the probe up in this context, once, and leaves `incognifyProbe` for the driver to call.
 *
 * @param {string} file The probe's own path in the package.
 * @param {string[]} backwardNeedles
 * @param {ProbeTable} table
 */
function startProbe(file, backwardNeedles, table) {
  if (Object.hasOwn(globalThis, "incognifyProbe")) return;
  const probe = new Probe(table);
  const wroteSync = probeSyncRate(probe);
  // Before the other wrappers, so that its own reading passes through none of them.
  const state = probeState(probe);
  const needles = new ProbeNeedles(backwardNeedles);
  const clock = new ProbeClock(probe);
  const copyAlarms = probeAlarms(probe, clock);
  const [session] = probe.isContentScript ? [] : probe.namespaces("storage.session");
  const [rules] = probe.namespaces("declarativeNetRequest");
  // Chromium keeps alarms on disk.
  const [alarms] = location.protocol === "moz-extension:" ? probe.namespaces("alarms") : [];
  // Taken now, since the extension may put something else in their place.
  const ownSessionStorage = probe.isContentScript ? undefined : webStorage("sessionStorage");
  const getAlarms = alarms?.getAll.bind(alarms);
  /** @type {(key: string, items: any[]) => object} */
  const by = (key, items) => Object.fromEntries(items.map((item) => [item[key] ?? item.id, item]));
  const areas = {
    storage: session?.get.bind(session, null),
    rules: rules?.getSessionRules?.bind(rules),
    alarms: getAlarms && (async () => by("name", await getAlarms())),
    web: () => ownSessionStorage,
    menus: () => by("title", table.menusStayInMemory ? menus.list() : []),
  };
  const events = probeEvents(probe);
  const recorder = new ProbeRecorder(probe);
  probeInjection(probe, file);
  const setLateness = probeLateness(probe);
  probeActivity(probe);
  // Before the others that wrap `addListener`, so that they see the extension's own function.
  probeThrows(probe);
  probeListeners(probe);
  const random = probeRandom(probe, needles);
  const effects = new ProbeEffects(probe, random.withoutRandomIds);
  probeMessages(probe, needles, effects);
  probePorts(probe, effects);
  probeSinks(probe, needles, random);
  probeWants(probe, recorder);
  probeSends(probe, effects);
  probeShadows(probe);
  const answerDialogsWith = probeDialogs(probe);
  probeWebEffects(probe, effects);
  const menus = probeMenus(probe);
  const forgetCheckpoints = probeCheckpoints(probe);

  /** What has been reported is reported again from now on. */
  const beginStep = () => (effects.forget(), forgetCheckpoints());

  // The driver cannot call into a worker, so the context that started one passes jumps on.
  /** @type {BroadcastChannel | undefined} */
  let workers;
  if (probe.apis.length === 0) {
    new BroadcastChannel(file).onmessage = ({ data }) => data.to > clock.ahead && (beginStep(), clock.jump(data));
  } else if (!probe.isContentScript && typeof Worker === "function") {
    probe.scope.Worker = new Proxy(Worker, {
      construct(target, args, subclass) {
        workers ??= new BroadcastChannel(file);
        return Reflect.construct(target, args, subclass);
      },
    });
  }

  const commands = {
    ...events,
    state,
    wroteSync,
    chooseMenuItem: menus.choose,
    feignInput: effects.feignInput.bind(effects),
    restartRecorder: () => recorder.restart(),

    /**
     * Waits for the extension, and tells whether it has done anything since the last command.
     * @param {string} typed What the user types in this phase, backwards.
     */
    async settle(typed) {
      answerDialogsWith(typed);
      await probe.idle();
      beginStep();
      return probe.takeActivity();
    },

    /** @param {ProbeJump} jump */
    async jump(jump) {
      workers?.postMessage(jump);
      setLateness(jump.isLate);
      await copyAlarms();
      await clock.jump(jump);
      return probe.takeActivity();
    },

    /** The needles under each key, which is backwards, of the memory that the browser keeps for the extension. */
    async searchAreas() {
      const parts = Object.entries(areas).map(async ([area, read]) =>
        Object.entries((await read?.()) ?? {}).map((entry) => [area, backwards(entry[0]), needles.find(entry)]),
      );
      return (await Promise.all(parts)).flat().filter(([, , found]) => found.length > 0);
    },
  };
  Object.defineProperty(globalThis, "incognifyProbe", { value: commands });
  probe.report({ event: "started" });
}
