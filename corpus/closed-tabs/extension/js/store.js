var Store = (function () {
  function read(name) {
    return JSON.parse(localStorage.getItem(name) || "[]");
  }

  function append(name, entry) {
    var list = read(name).concat(entry).slice(-50);
    localStorage[name] = JSON.stringify(list);
  }

  return { read: read, append: append };
})();
