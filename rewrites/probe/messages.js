/* exported probeMessages */

/**
 * Reports the answers to messages, and which markers the content scripts of normal pages are told.
 *
 * @param {Probe} probe
 * @param {ProbeNeedles} needles
 * @param {ProbeEffects} effects
 */
function probeMessages(probe, needles, effects) {
  const isNormalPage = probe.isContentScript && probe.isPrivate === false;
  const isFirefox = navigator.userAgent.includes("Firefox");
  /** Chromium makes `null` of an answer that is `undefined`. @param {unknown} answer */
  const isAnswer = (answer) => answer !== null || isFirefox;

  probe.wrapApi("runtime.sendMessage", (call, args) => {
    const sent = { event: "message", shape: shapeOf(args[0]), private: probe.isPrivate === true };
    const topic = topicOf(args[0]);
    probe.report({ ...sent, answered: false });
    return probe.follow(call, args, (answer) => {
      if (answer === undefined) return;
      probe.report({ ...sent, answered: isAnswer(answer) });
      effects.note(`the answer to ${topic}`, answer);
      noteTold(answer);
    });
  });
  probe.wrapApi("tabs.sendMessage", (call, args) => {
    // What a background asks of a page may only be for its record.
    const isPopup = typeof document === "object" && (probe.isPrivate || !isFirefox);
    const report = (/** @type {boolean} */ answered) => isPopup && probe.report({ event: "prompted", shape: shapeOf(args[1]), answered });
    report(false);
    return probe.follow(call, args, (answer) => {
      if (answer === undefined) return;
      report(isAnswer(answer));
      effects.note(`a page's answer to ${topicOf(args[1])}`, answer);
    });
  });

  if (probe.isPrivate === true) probe.wrapApi("runtime.connect", (call, args) => noteReplies(call(args)));

  if (!isNormalPage) return;
  // A listener of our own would make a sender believe that the extension has one.
  let isListening = false;
  probe.wrapApi("runtime.onMessage.addListener", (call, args) => {
    if (!isListening) call([noteTold]);
    isListening = true;
    return call(args);
  });
  probe.wrapApi("runtime.connect", (call, args) => {
    const port = call(args);
    port.onMessage.addListener(noteTold);
    return port;
  });

  /**
   * Whatever comes back on a port answers all that was posted since the last reply. To a content
   * script, it also answers the opening of the port.
   * @param {any} port
   */
  function noteReplies(port) {
    /** @type {string[]} */
    const waiting = [];
    const report = (/** @type {string} */ shape, answered = false) => probe.report({ event: "message", shape, private: true, answered });
    const ask = (/** @type {string} */ shape) => (waiting.push(shape), report(shape));
    if (probe.isContentScript) ask("that opens a port");
    probe.wrap(port, "postMessage", (call, args) => (ask(`on a port ${shapeOf(args[0])}`), call(args)));
    const hear = () => waiting.splice(0).forEach((shape) => report(shape, true));
    // A reply that the script does not listen for is no loss.
    probe.wrap(port.onMessage, "addListener", (call, args) => (call([hear]), call(args)));
    return port;
  }

  /** @param {unknown} message */
  function noteTold(message) {
    const found = isNormalPage ? needles.find(message) : [];
    if (found.length > 0) probe.report({ event: "told", needles: found });
  }

  /**
   * The part of its shape that stays when a patch adds a field: the first that is a plain word.
   * @param {unknown} message
   */
  function topicOf(message) {
    const shape = shapeOf(message);
    return shape.startsWith("{") ? `{${/[^{ ]+: "[^"]*"/.exec(shape)?.[0] ?? "…"}}` : shape;
  }

  /**
   * What tells one kind of message from another: its field names, and values that are plain words.
   * @param {unknown} message
   */
  function shapeOf(message) {
    const isWord = (/** @type {unknown} */ value) =>
      typeof value === "string" && /^[a-z_.:-]{1,40}$/i.test(value) && needles.find(value).length === 0;
    if (typeof message !== "object" || message === null) return isWord(message) ? `"${message}"` : typeof message;
    const fields = Object.entries(message).filter(([name]) => isWord(name));
    return `{${fields.map(([name, value]) => (isWord(value) ? `${name}: "${value}"` : name)).join(", ")}}`;
  }
}
