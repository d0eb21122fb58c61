// An expression: the visible controls of the page that it is evaluated in, as `controls.rs` reads them.

(() => {
  const MOST = 80;
  const OPERABLE = "button, input, select, textarea, summary, a[href], [data-incognify-heard]:not(form), [contenteditable=''], [contenteditable=true], [role=button], [role=checkbox], [role=switch], [role=menuitem], [role=tab]";

  /** @param {Element} element */
  const isVisible = (element) =>
    element.checkVisibility({ visibilityProperty: true }) &&
    element.getBoundingClientRect().width > 1 &&
    getComputedStyle(element).pointerEvents !== "none";

  /**
   * By a dialog, say, which has to be closed first. One that is scrolled out of sight is not.
   * @param {Element} element
   */
  function isCovered(element) {
    const { x, y, width, height } = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const stack = element.getRootNode().elementsFromPoint(x + width / 2, y + height / 2);
    const isItsOwn = (/** @type {Element} */ top) => element.parentNode.contains(top) || top.contains(element);
    return stack.includes(element) && !isItsOwn(stack[0]);
  }

  /** @param {any} element */
  const leadsAway = (element) =>
    location.protocol.endsWith("-extension:") && /^(https?|mailto):/.test(element.href ?? "") && listenersOf(element).length === 0;

  /** @param {Element | null} element */
  const hasHand = (element) => element !== null && getComputedStyle(element).cursor === "pointer";

  /**
   * An id with a long number in it is likely to be another in the next run.
   * @param {Element} element
   * @returns {string}
   */
  function selectorWithin(element) {
    const { id, parentElement, localName } = element;
    const isUnique = (/** @type {string} */ selector) => element.getRootNode().querySelectorAll(selector).length === 1;
    if (/^[a-z][\w-]*$/i.test(id) && !/\d{3}/.test(id) && isUnique(`#${id}`)) return `#${id}`;
    const tag = CSS.escape(localName);
    if (isUnique(tag)) return tag;
    const alike = [...element.parentNode.children].filter((sibling) => sibling.localName === localName);
    const own = `${tag}${alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : ""}`;
    return parentElement ? `${selectorWithin(parentElement)} > ${own}` : `${own}:not(* > *)`;
  }

  /** @type {(element: Element) => string} */
  const selectorOf = (element) => {
    const root = element.getRootNode();
    const owner = root === document ? null : (root.host ?? root.defaultView.frameElement);
    return (owner ? `${selectorOf(owner)} >>> ` : "") + selectorWithin(element);
  };

  /**
   * React listens there for every event, on behalf of what is inside.
   * @param {Element} element
   */
  const isReactRoot = (element) => Object.keys(element).some((key) => key.startsWith("__reactContainer$"));

  /** @type {(element: any) => any} */
  const propsOf = (element) => element[Object.keys(element).find((key) => key.startsWith("__reactProps$")) ?? ""];

  /**
   * A code of the instrumented script for each of the element's own listeners. The probe notes those
   * that are added, and React keeps them beside the element.
   * @type {(element: any) => string[]}
   */
  const listenersOf = (element) => {
    const props = propsOf(element);
    const assigned = [element.onclick, element.onchange, element.onsubmit, props?.onClick, props?.onChange, props?.onSubmit];
    const added = element.getAttribute("data-incognify-heard")?.match(/\d+/g) ?? [];
    return [...added, ...assigned.flatMap((listener) => /\$i\$\((\d+)/.exec(String(listener))?.[1] ?? [])];
  };

  /**
   * Those of the nearest element round it that has any, such as its form or its list.
   * @type {(element: Element | null) => string[]}
   */
  const listenersAround = (element) => {
    const parent = element?.parentElement;
    if (!parent || isReactRoot(parent)) return [];
    const own = listenersOf(parent);
    return own.length > 0 ? own : listenersAround(parent);
  };

  /** @param {any} element */
  function describe(element) {
    const type = element.localName === "input" ? element.type : element.localName;
    if (element.disabled || element.readOnly || isReactRoot(element) || ["hidden", "file", "color"].includes(type)) return [];
    // A styled checkbox is hidden behind its label.
    const hasFocus = element === element.getRootNode().activeElement;
    const target = [element, ...(element.labels ?? [])].find(isVisible) ?? (hasFocus ? element : null);
    if (!target || (isCovered(target) && !hasFocus) || leadsAway(element)) return [];
    const classes = [...element.classList].filter((name) => element.getRootNode().querySelectorAll(`.${CSS.escape(name)}`).length < 4);
    const names = [element.id, element.getAttribute("name"), ...Object.values(element.dataset ?? {}), ...classes];
    const words = [element.id, ...classes, (element.labels?.[0] ?? element).textContent.trim().slice(0, 40), element.value, element.title, element.ariaLabel, element.placeholder];
    const heard = listenersOf(element);
    const control = {
      selector: selectorOf(target),
      label: words.join(" ").slice(0, 120).toWellFormed(),
      names: names.filter((name) => /^[a-z][\w-]{2,60}$/i.test(name ?? "")),
      listeners: (heard.length > 0 ? heard : listenersAround(element)).map(Number),
      is_missing: Boolean(element.validity?.valueMissing),
      is_on_the_web: location.protocol.startsWith("http"),
    };
    if (type === "select") {
      const others = [...element.options].filter((option) => !option.selected && !option.disabled);
      return [{ ...control, kind: "list", values: others.slice(0, 40).map((option) => option.value) }];
    }
    if (["checkbox", "radio"].includes(type) || element.ariaChecked) return [{ ...control, kind: "toggle" }];
    const takesText = element.isContentEditable || ["text", "search", "url", "email", "password", "number", "tel", "textarea", "date", "time", "datetime-local"].includes(type);
    if (takesText) return [{ ...control, kind: "field", type, pattern: element.pattern || null, min: element.min || null, empty: !(element.value ?? element.textContent) }];
    const twice = element.ondblclick || propsOf(element)?.onDoubleClick || element.hasAttribute("data-incognify-twice");
    return [{ ...control, kind: "button", twice: Boolean(twice) }];
  }

  /**
   * With those in shadow trees and frames, and without the test page's scenery.
   * @type {(root: ParentNode) => Element[]}
   */
  const elementsIn = (root) =>
    [...root.querySelectorAll(":not(html, body, [data-scenery], [data-scenery] *)")].slice(0, 3000).flatMap((element) => {
      const inner = element.shadowRoot ?? element.contentDocument;
      return inner ? [element, ...elementsIn(inner)] : [element];
    });

  // Anything can be given a listener, and what has one mostly shows a hand.
  const isControl = (/** @type {any} */ element) =>
    element.matches(OPERABLE) || Boolean(element.onclick ?? element.ondblclick ?? propsOf(element)?.onClick) || (hasHand(element) && !hasHand(element.parentElement) && !element.matches("label"));

  const seen = new Set();
  /**
   * One listener may serve a whole list, and tell the parts of an item by their attributes.
   * @param {Element} element
   */
  function isFirstOfItsKindInList(element) {
    const names = [...element.attributes].filter(({ name }) => /^(id|class|data-)/.test(name));
    const kind = names.map(({ value }) => value.replace(/\d+/g, "")).join();
    const isPart = names.length > 0 && element.childElementCount === 0 && !element.closest("button, a, label, form");
    return isPart && !seen.has(kind) && listenersAround(element).length > 0 && Boolean(seen.add(kind));
  }

  return elementsIn(document).filter((it) => isControl(it) || isFirstOfItsKindInList(it)).flatMap(describe).slice(0, MOST);
})()
