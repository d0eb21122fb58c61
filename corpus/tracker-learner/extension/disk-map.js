class DiskMap {
  constructor(name, area) {
    this.name = name;
    this.area = area;
    this.entries = {};
    area.get(name).then((saved) => Object.assign(this.entries, saved[name]));
  }

  get(key) {
    return this.entries[key];
  }

  set(key, value) {
    this.entries[key] = value;
    this.area.set({ [this.name]: this.entries });
  }
}
