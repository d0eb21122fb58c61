const LIMIT = 30;
let pages = [];

export function add(page) {
  pages = [page, ...pages.filter(({ url }) => url !== page.url)].slice(0, LIMIT);
}

export async function save() {
  if (pages.length > 0) await chrome.storage.local.set({ pages });
}
