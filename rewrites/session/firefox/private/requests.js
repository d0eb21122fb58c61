// To Firefox, a request from the private instance is a normal one. It must neither use nor fill the normal cookie
// jar and cache.

/** @param {View} view */
export function isolateRequests(view) {
  // Taken now, before the extension can use these names for something else.
  const { URL, Event } = view;
  const realFetch = view.fetch.bind(view);
  const resolved = (/** @type {unknown} */ url) => new URL(String(url), view.location.href);
  const isRemote = (/** @type {unknown} */ url) => /^https?:/.test(resolved(url).protocol);
  /** A host that it has no permission for is under the rules for cross-origin requests. @param {unknown} url */
  const isPermitted = (url) =>
    incognify.native.permissions.contains({ origins: [`${resolved(url).protocol}//${resolved(url).hostname}/*`] });

  /** @type {typeof fetch} */
  const privateFetch = (resource, options) => realFetch(resource, { ...options, cache: "no-store", credentials: "omit" });
  view.fetch = privateFetch;

  if (uses(/sendBeacon/)) {
    view.navigator.sendBeacon = (url, body) => {
      privateFetch(url, { method: "POST", body, mode: "no-cors", keepalive: true }).catch(() => {});
      return true;
    };
  }

  if (uses(/^XMLHttpRequest/)) {
    const RealRequest = /** @type {new (options: object) => XMLHttpRequest} */ (view.XMLHttpRequest);
    const ANSWER = ["status", "statusText", "responseURL", "getResponseHeader", "getAllResponseHeaders"];

    /** Only a header keeps one out of the cache, and a cross-origin server may refuse that. Such a one is fetched. */
    class PrivateRequest extends RealRequest {
      /** Until it is sent. @type {{ method: string, url: string | URL, headers: [string, string][] } | undefined} */
      #cacheable;

      constructor() {
        super({ mozAnon: true });
      }

      /** @param {[string, string | URL, boolean?, string?, string?]} args */
      open(...args) {
        Reflect.apply(super.open, this, args);
        for (const name of ANSWER) Reflect.deleteProperty(this, name);
        const [method, url] = args;
        const isCacheable = isRemote(url) && /^(GET|HEAD)$/i.test(method);
        const isAsync = args.length < 3 || args[2];
        this.#cacheable = isCacheable && isAsync ? { method, url, headers: [] } : undefined;
        if (isCacheable && !isAsync) super.setRequestHeader("Cache-Control", "no-store");
      }

      /** @param {string} name @param {string} value */
      setRequestHeader(name, value) {
        super.setRequestHeader(name, value);
        this.#cacheable?.headers.push([name, value]);
      }

      abort() {
        this.#cacheable = undefined;
        super.abort();
      }

      /** @param {any} [body] */
      send(body) {
        if (this.#cacheable) this.#sendUncached(this.#cacheable);
        else super.send(body);
      }

      /** @param {{ method: string, url: string | URL, headers: [string, string][] }} request */
      async #sendUncached(request) {
        const mayAddHeader = await isPermitted(request.url);
        const response = mayAddHeader ? undefined : await privateFetch(request.url, request).catch(() => undefined);
        const body = await response?.blob().catch(() => undefined);
        if (this.#cacheable !== request) return;
        if (mayAddHeader) super.setRequestHeader("Cache-Control", "no-store");
        else this.#answerWith(body && response, body);
        super.send();
      }

      /** @param {Response | undefined} response @param {Blob | undefined} body */
      #answerWith(response, body) {
        const address = URL.createObjectURL(body ?? new Blob());
        // An address that leads nowhere gives the events of a request that failed.
        if (!response) URL.revokeObjectURL(address);
        super.open("GET", address);
        if (!response) return;
        this.addEventListener("loadend", () => URL.revokeObjectURL(address), { once: true });
        const { status, statusText, url, headers } = response;
        const all = () => [...headers].map(([name, value]) => `${name}: ${value}\r\n`).join("");
        [status, statusText, url, headers.get.bind(headers), all].forEach((value, at) =>
          Object.defineProperty(this, ANSWER[at], { value, configurable: true }),
        );
      }
    }
    view.XMLHttpRequest = /** @type {any} */ (PrivateRequest);
  }

  // A host that does not let its sound be read cannot be played from.
  if (uses(/^(Audio|audio|video)$/)) {
    const { prototype } = view.HTMLMediaElement;
    const source = /** @type {Required<PropertyDescriptor>} */ (Object.getOwnPropertyDescriptor(prototype, "src"));
    const { play } = prototype;
    /** @type {WeakMap<HTMLMediaElement, Promise<unknown>>} */
    const loading = new WeakMap();
    /** @param {HTMLMediaElement} player @param {string} url */
    const load = async (player, url) => {
      const body = await privateFetch(url).then((response) => response.blob(), () => new Blob());
      source.set.call(player, URL.createObjectURL(body));
    };
    Object.defineProperty(prototype, "src", {
      ...source,
      set(url) {
        if (isRemote(url)) loading.set(this, load(this, url));
        else source.set.call(this, url);
      },
    });
    prototype.play = function () {
      return loading.get(this)?.then(() => play.call(this)) ?? play.call(this);
    };
    view.Audio = new Proxy(view.Audio, {
      construct: (real, [url], wanted) => Object.assign(Reflect.construct(real, [], wanted), url && { src: url }),
    });
  }

  // Backgrounds load images, such as a site's icon, to draw them on a canvas.
  if (uses(/^(Image|img)$/)) {
    const BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1'/>";
    const source = /** @type {Required<PropertyDescriptor>} */ (
      Object.getOwnPropertyDescriptor(view.HTMLImageElement.prototype, "src")
    );
    /** Code could not read the pixels of a foreign image anyway. @param {HTMLImageElement} image @param {string} url */
    const load = async (image, url) => {
      const isReadable = image.crossOrigin !== null || (await isPermitted(url));
      const response = await privateFetch(url, { mode: isReadable ? "cors" : "no-cors" });
      source.set.call(image, isReadable ? URL.createObjectURL(await response.blob()) : BLANK);
    };
    Object.defineProperty(view.HTMLImageElement.prototype, "src", {
      ...source,
      set(url) {
        if (isRemote(url)) load(this, url).catch(() => this.dispatchEvent(new Event("error")));
        else source.set.call(this, url);
      },
    });
  }
}

/**
 * Markup loads its images, even in an element that is never shown. A lazy one waits until it is shown.
 * @param {View} view
 */
export function holdImagesBack(view) {
  const { prototype } = view.Element;
  const lazy = (/** @type {Element} */ element, /** @type {unknown} */ markup) =>
    typeof markup === "string" && !/^(textarea|template|script|style)$/.test(element.localName)
      ? markup.replace(/<img(?=\s)/gi, '$& loading="lazy"')
      : markup;
  const inner = /** @type {Required<PropertyDescriptor>} */ (Object.getOwnPropertyDescriptor(prototype, "innerHTML"));
  const insert = prototype.insertAdjacentHTML;
  Object.defineProperty(prototype, "innerHTML", {
    ...inner,
    set(markup) {
      inner.set.call(this, lazy(this, markup));
    },
  });
  prototype.insertAdjacentHTML = function (where, markup) {
    Reflect.apply(insert, this, [where, lazy(this, markup)]);
  };
}
