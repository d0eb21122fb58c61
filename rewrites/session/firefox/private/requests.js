// To Firefox, a request from the private instance is a normal one. It must neither use nor fill the normal cookie
// jar and cache.

/** @param {View} view */
export function isolateRequests(view) {
  // Taken now, before the extension can use these names for something else.
  const { URL, Event } = view;
  const realFetch = view.fetch.bind(view);
  /** @param {unknown} url */
  const isRemote = (url) => /^https?:/.test(new URL(String(url), view.location.href).protocol);

  view.fetch = (resource, options) => realFetch(resource, { ...options, cache: "no-store", credentials: "omit" });

  view.navigator.sendBeacon = (url, body) => {
    view.fetch(url, { method: "POST", body, mode: "no-cors", keepalive: true }).catch(() => {});
    return true;
  };

  const RealRequest = /** @type {new (options: object) => XMLHttpRequest} */ (view.XMLHttpRequest);
  view.XMLHttpRequest = /** @type {any} */ (
    class extends RealRequest {
      constructor() {
        super({ mozAnon: true });
      }

      /** @param {[string, string | URL, boolean?, string?, string?]} args */
      open(...args) {
        Reflect.apply(super.open, this, args);
        if (isRemote(args[1])) this.setRequestHeader("Cache-Control", "no-store");
      }
    }
  );

  // Backgrounds load images, such as a site's icon, to draw them on a canvas.
  const source = /** @type {Required<PropertyDescriptor>} */ (
    Object.getOwnPropertyDescriptor(view.HTMLImageElement.prototype, "src")
  );
  Object.defineProperty(view.HTMLImageElement.prototype, "src", {
    ...source,
    set(url) {
      if (!isRemote(url)) {
        source.set.call(this, url);
        return;
      }
      view
        .fetch(url)
        .then((response) => response.blob())
        .then(
          (image) => source.set.call(this, URL.createObjectURL(image)),
          () => this.dispatchEvent(new Event("error")),
        );
    },
  });
}
