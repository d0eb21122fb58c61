const key = "scroll:" + location.pathname;

function save() {
  localStorage.setItem(key, JSON.stringify({ top: scrollY, title: document.title }));
}

const saved = JSON.parse(localStorage.getItem(key));
if (saved) scrollTo(0, saved.top);

save();
addEventListener("scrollend", save);
