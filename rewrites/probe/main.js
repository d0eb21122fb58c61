/* global Probe, ProbeClock, ProbeNeedles, probeActivity, probeAlarms, probeInjection, probeMenus, probeMessages */
/* global probePorts, probeSinks */
/* exported startProbe */

/**
 * Sets the probe up in this context, once, and leaves `incognifyProbe` for the driver to call.
 *
 * @param {string} file The probe's own path in the package.
 * @param {string[]} backwardNeedles
 */
function startProbe(file, backwardNeedles) {
  if (Object.hasOwn(globalThis, "incognifyProbe")) return;
  const probe = new Probe();
  const needles = new ProbeNeedles(backwardNeedles);
  const clock = new ProbeClock(probe);
  const copyAlarms = probeAlarms(probe, clock);
  const [session] = probe.isContentScript ? [] : probe.namespaces("storage.session");
  const [rules] = probe.namespaces("declarativeNetRequest");
  // Taken now, since the extension may put something else in their place.
  const sessionReaders = [session?.get.bind(session, null), rules?.getSessionRules.bind(rules)];
  probeInjection(probe, file);
  probeActivity(probe);
  probeMessages(probe, needles);
  probePorts(probe);
  probeSinks(probe, needles);

  // The driver cannot call into a worker, so the context that started one passes jumps on.
  /** @type {BroadcastChannel | undefined} */
  let workers;
  if (probe.apis.length === 0) {
    new BroadcastChannel(file).onmessage = ({ data }) => data.to > clock.ahead && clock.jump(data);
  } else if (!probe.isContentScript && typeof Worker === "function") {
    probe.scope.Worker = new Proxy(Worker, {
      construct(target, args, subclass) {
        workers ??= new BroadcastChannel(file);
        return Reflect.construct(target, args, subclass);
      },
    });
  }

  const commands = {
    menuItems: probeMenus(probe),

    /** Waits for the extension, and tells whether it has done anything since the last command. */
    async settle() {
      await probe.idle();
      return probe.takeActivity();
    },

    /** @param {ProbeJump} jump */
    async jump(jump) {
      workers?.postMessage(jump);
      await copyAlarms();
      await clock.jump(jump);
      return probe.takeActivity();
    },

    /** The needles in what the browser holds in memory for the extension. */
    async searchSession() {
      return needles.find(await Promise.all(sessionReaders.map((read) => read?.())));
    },
  };
  Object.defineProperty(globalThis, "incognifyProbe", { value: commands });
  probe.report({ event: "started" });
}
