/* exported privateEvents, probeListeners */

/**
 * Reports the text of each listener for an event that can be a private window's. That finds the
 * listener in its file, for a guard, even if the code builds the event's name at run time.
 *
 * @param {Probe} probe
 */
function probeListeners(probe) {
  if (probe.isContentScript) return;
  const LONGEST = 50_000;
  const { toString } = Function.prototype;
  const reported = new Set();
  for (const path of privateEvents(probe)) {
    probe.wrapApi(`${path}.addListener`, (call, args) => {
      const source = typeof args[0] === "function" ? toString.call(args[0]) : "";
      if (source && source.length <= LONGEST && !reported.has(path + source)) {
        reported.add(path + source);
        probe.report({ event: "listener", path, source });
      }
      return call(args);
    });
  }
}

/**
 * The events that can be a private window's, such as `tabs.onUpdated`.
 * @param {Probe} probe
 */
function privateEvents(probe) {
  const events = `tabs.onCreated tabs.onUpdated tabs.onActivated windows.onCreated runtime.onMessage cookies.onChanged
    downloads.onCreated commands.onCommand menus.onClicked contextMenus.onClicked action.onClicked
    browserAction.onClicked pageAction.onClicked`.split(/\s+/);
  for (const namespace of ["webNavigation", "webRequest"]) {
    const names = Object.keys(probe.namespaces(namespace)[0] ?? {}).filter((name) => /^on[A-Z]/.test(name));
    events.push(...names.map((name) => `${namespace}.${name}`));
  }
  return events;
}
