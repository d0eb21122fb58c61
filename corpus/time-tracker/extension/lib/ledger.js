export class Ledger {
  #area;
  #millis = new Map();
  #site = null;
  #since = 0;

  constructor(area) {
    this.#area = area;
  }

  switchTo(url) {
    this.#settle();
    this.#site = url.startsWith("http") ? new URL(url).host : null;
  }

  flush() {
    this.#settle();
    return this.#area.set({ totals: Object.fromEntries(this.#millis) });
  }

  #settle() {
    const now = Date.now();
    if (this.#site) {
      this.#millis.set(this.#site, (this.#millis.get(this.#site) ?? 0) + now - this.#since);
    }
    this.#since = now;
  }
}
