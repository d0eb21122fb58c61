// An expression: what the page that it is evaluated in shows, shadow trees included.

(() => {
  const MOST = 2000;
  // A chart's follow its data, and change their very form with a duration.
  const GEOMETRY = ["d", "points", "transform"];
  const shown = { text: [], labelled: [], elements: [], fields: [], styles: [], looks: [], media: [], unusable: [] };

  /** @param {Element | undefined} element */
  const textOf = (element) => element?.textContent.trim().slice(0, 200).toWellFormed();

  /**
   * How far a fade has got is a matter of timing. One that never ends is read at its start.
   * @param {DocumentOrShadowRoot} root
   */
  function settle(root) {
    for (const animation of root.getAnimations().filter((it) => it.playState === "running" && it.playbackRate !== 0)) {
      if (animation.effect.getComputedTiming().endTime === Infinity) animation.currentTime = 0;
      else animation.finish();
    }
  }

  /** @param {Element} element */
  function visit(element) {
    if (element.shadowRoot) settle(element.shadowRoot);
    // A form's fields hide the form's own members that have their names.
    const own = (/** @type {string} */ name) => Reflect.get(Element.prototype, name, element);
    const localName = own("localName");
    if (localName === "style") shown.styles.push(element.textContent.slice(0, 2000));
    // The session repair's switch is meant to be there.
    if (shown.elements.length > MOST || element.querySelector(":scope > #incognify-switch")) return;
    if (localName === "video" || localName === "audio") {
      const { playbackRate, volume, muted, loop } = element;
      shown.media.push({ [localName]: { playbackRate, volume, muted, loop } });
    }
    if (element.checkVisibility({ visibilityProperty: true })) {
      const isLayout = (/** @type {string} */ name) => element instanceof SVGElement && GEOMETRY.includes(name);
      const attributes = element.getAttributeNames().filter((name) => !isLayout(name)).map((name) => `<${localName} ${name}="${element.getAttribute(name).replace(/^blob:.*|(?<=-extension:)\/\/[^/]*/, "").slice(0, 500)}">`);
      shown.elements.push(`<${localName}>`, ...attributes);
      const { color, backgroundColor, display, filter, fontSize, opacity, pointerEvents } = getComputedStyle(element);
      if (opacity === "0") shown.unusable.push(`a transparent <${localName}>`);
      if (pointerEvents === "none") shown.unusable.push(`a <${localName}> that ignores the mouse`);
      if (localName === "img" && element.hasAttribute("src") && element.complete && element.naturalWidth === 0) shown.unusable.push("a broken image");
      shown.looks.push(`<${localName}> ${color} on ${backgroundColor}, ${display}, ${filter}, ${fontSize}, ${opacity}`);
      const texts = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])].filter((node) => node.nodeType === Node.TEXT_NODE);
      const words = texts.map((node) => node.data.trim().slice(0, 500)).filter(Boolean);
      const generated = ["::before", "::after"].map((part) => getComputedStyle(element, part).content);
      shown.text.push(...words, ...generated.filter((it) => !["none", "normal", '""'].includes(it)));
      const label = own("id") || (localName === "td" && element.cellIndex > 0 && textOf(element.parentElement.cells[0]));
      if (label && words.length > 0) shown.labelled.push({ [label]: words });
      if (["input", "textarea", "select"].includes(localName)) {
        const name = element.id || textOf(element.labels?.[0]) || element.name || element.nextSibling?.data?.trim().slice(0, 40);
        shown.fields.push({ [name || localName]: element.checked || element.value });
      }
    }
    for (const child of [...own("children"), ...(element.shadowRoot?.children ?? [])]) visit(child);
  }

  /** What a content script may have left with the site. */
  function keptBySite() {
    try {
      return { cookies: document.cookie.split("; "), localStorage: { ...localStorage }, sessionStorage: { ...sessionStorage } };
    } catch {
      // An error page or a sandboxed one has none.
      return {};
    }
  }

  settle(document);
  if (document.documentElement) visit(document.documentElement);
  const ownOrigin = /^[\w-]+-extension:\/\/[^/]*\//;
  const loaded = [location.href, ...[...document.styleSheets].map((sheet) => sheet.href)];
  const files = loaded.filter((it) => ownOrigin.test(it)).map((it) => it.replace(ownOrigin, ""));
  const kept = location.protocol.startsWith("http") ? keptBySite() : {};
  const focus = `<${document.activeElement?.localName}>`;
  const all = { ...shown, ...kept, focus, isScrolled: scrollY > 0, title: document.title, address: location.href.replace(ownOrigin, ""), files };
  // UUIDs of version 4 differ in every run.
  return JSON.parse(JSON.stringify(all).replace(/[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}/g, "random"));
})()
