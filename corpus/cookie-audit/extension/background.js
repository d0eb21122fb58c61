const api = typeof browser === "undefined" ? chrome : browser;
let queue = Promise.resolve();

const describe = (cookie) => `${cookie.domain} ${cookie.name}=${cookie.value}`;

function audit(line) {
  queue = queue
    .then(() => api.storage.local.get({ audit: [] }))
    .then((stored) => api.storage.local.set({ audit: stored.audit.concat(line) }));
}

api.cookies.onChanged.addListener((change) => {
  if (!change.removed) audit(describe(change.cookie));
});
