/* exported probeLateness */

/**
 * What the browser tells of a tab that is loading, such as its title, depends on who is quicker.
 * Gives a switch which makes the extension lose that race, as it would on a slow machine.
 *
 * @param {Probe} probe
 */
function probeLateness(probe) {
  /** In milliseconds. The load may be waiting for the extension. */
  const patience = 300;
  const [tabs] = probe.namespaces("tabs");
  const query = tabs?.query?.bind(tabs);
  let isLate = false;

  async function untilLoaded() {
    const deadline = probe.realNow() + patience;
    /** @returns {Promise<unknown[]>} */
    const loading = () => new Promise((resolve) => query({ status: "loading" }, resolve));
    while (probe.realNow() < deadline && (await loading()).length > 0) {
      await new Promise((resolve) => probe.realSetTimeout(resolve, 20));
    }
  }

  for (const path of ["tabs.get", "tabs.query"]) {
    probe.wrapApi(path, (call, args) => {
      if (!isLate) return call(args);
      const answer = untilLoaded().then(() => call(args));
      return typeof args.at(-1) === "function" ? undefined : answer;
    });
  }
  return (/** @type {boolean} */ shouldBeLate) => void (isLate = shouldBeLate);
}
