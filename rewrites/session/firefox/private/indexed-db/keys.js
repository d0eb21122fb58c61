// Keys, key ranges and key paths. The browser's own IndexedDB compares and checks keys, which stores nothing.

// Taken now, before they are replaced.
export const { indexedDB: realFactory, IDBKeyRange, DOMException, DOMStringList, structuredClone } = window;

/** @typedef {string | string[]} KeyPath */

/** @param {string} name @param {string} message @returns {never} */
export function fail(name, message) {
  throw new DOMException(message, name);
}

/** In Firefox's words, which code may log or test for. */
export const aborted = () =>
  new DOMException("A request was aborted, for example through a call to IDBTransaction.abort.", "AbortError");

/** @param {unknown} a @param {unknown} b */
export const compare = (a, b) => realFactory.cmp(a, b);

/** A copy in the form that keys come back in. Throws a DataError for what is no key. @param {unknown} value @returns {IDBValidKey} */
export const keyOf = (value) => IDBKeyRange.only(value).lower;

/** @param {unknown} value */
export function isKey(value) {
  try {
    return compare(value, value) === 0;
  } catch {
    return false;
  }
}

/** @param {unknown} query A key, a range, or nothing where that is allowed. */
export function rangeOf(query, mayBeAll = true) {
  if (query instanceof IDBKeyRange) return query;
  return query == null && mayBeAll ? undefined : IDBKeyRange.only(query);
}

/** As a parameter of the type `[EnforceRange] unsigned long` takes it. @param {any} value */
export function wholeNumber(value, most = 2 ** 32 - 1) {
  const number = Math.trunc(Number(value));
  if (!(number >= 0 && number <= most)) throw new TypeError("The number is out of range.");
  return number;
}

/** @param {unknown} value @param {string[]} choices */
export function oneOf(value, choices) {
  if (!choices.includes(String(value))) throw new TypeError(`'${value}' is none of ${choices.join(", ")}.`);
  return String(value);
}

/** @param {any} given @returns {KeyPath} */
export function keyPathOf(given) {
  return Object(given) === given && Symbol.iterator in given ? Array.from(given, String) : String(given);
}

/** @param {KeyPath} keyPath */
export function checkKeyPath(keyPath) {
  const isName = (/** @type {string} */ name) => /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name);
  const paths = [keyPath].flat();
  if (paths.length > 0 && paths.every((path) => path === "" || path.split(".").every(isName))) return;
  fail("SyntaxError", "The key path is not valid.");
}

/** What {@link valueAt} gives where the value has nothing. */
export const ABSENT = Symbol();

/** @param {any} value @param {KeyPath} keyPath @returns {any} */
export function valueAt(value, keyPath) {
  if (Array.isArray(keyPath)) {
    const parts = keyPath.map((path) => valueAt(value, path));
    return parts.includes(ABSENT) ? ABSENT : parts;
  }
  for (const name of keyPath === "" ? [] : keyPath.split(".")) {
    const isOfBlob = value instanceof Blob && ["size", "type", "name", "lastModified"].includes(name);
    const isOwn = typeof value === "string" ? name === "length" : Object(value) === value && Object.hasOwn(value, name);
    value = isOfBlob || isOwn ? value[name] : undefined;
    if (value === undefined) return ABSENT;
  }
  return value;
}

/** @param {any} value @param {string} keyPath */
export function canTakeKey(value, keyPath) {
  for (const name of keyPath.split(".").slice(0, -1)) {
    if (Object(value) !== value || !Object.hasOwn(value, name)) break;
    value = value[name];
  }
  return Object(value) === value;
}

/** @param {any} value @param {string} keyPath @param {number} key */
export function injectKey(value, keyPath, key) {
  keyPath.split(".").forEach((name, at, names) => {
    const isLast = at === names.length - 1;
    const property = { value: isLast ? key : {}, writable: true, enumerable: true, configurable: true };
    if (isLast || !Object.hasOwn(value, name)) Object.defineProperty(value, name, property);
    value = value[name];
  });
}

/** @param {Iterable<string>} names @returns {DOMStringList} */
export function nameList(names) {
  const list = [...names].sort();
  const prototype = Object.create(DOMStringList.prototype, {
    contains: { value: (/** @type {unknown} */ name) => Array.prototype.includes.call(list, String(name)) },
    item: { value: (/** @type {number} */ at) => list[at] ?? null },
  });
  return Object.setPrototypeOf(list, prototype);
}
