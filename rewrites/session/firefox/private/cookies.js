// The cookies of the background's own page, with changes kept in memory.

/**
 * Returns a stand-in for `cookieStore`.
 * @param {View} view
 * @param {Map<string, string>} cookies
 */
export function isolateCookies(view, cookies) {
  /** @param {string} pair */
  const add = (pair) => {
    const [name, ...value] = pair.split(";")[0].split("=");
    cookies.set(name.trim(), value.join("=").trim());
  };
  if (cookies.size === 0) view.document.cookie.split("; ").filter(Boolean).forEach(add);
  Object.defineProperty(view.document, "cookie", {
    get: () => [...cookies].map((pair) => pair.join("=")).join("; "),
    set(cookie) {
      add(String(cookie));
    },
  });

  const nameIn = (/** @type {any} */ given) => (typeof given === "string" ? given : given?.name);
  /** @param {unknown} wanted */
  const getAll = async (wanted) =>
    [...cookies].filter(([name]) => name === (nameIn(wanted) ?? name)).map(([name, value]) => ({ name, value }));
  return Object.assign(new view.EventTarget(), {
    getAll,
    get: async (/** @type {unknown} */ wanted) => (await getAll(wanted))[0] ?? null,
    set: async (/** @type {any} */ cookie, /** @type {unknown} */ value) =>
      void cookies.set(nameIn(cookie), String(value ?? cookie.value)),
    delete: async (/** @type {unknown} */ cookie) => void cookies.delete(nameIn(cookie)),
  });
}
