const diary = {
  days: {},

  visit(url) {
    this.add(new Date().toDateString(), url.hostname);
  },

  add(day, host) {
    (this.days[day] ||= []).push(host);
    this.save();
  },

  save() {
    browser.storage.local.set({ days: this.days });
  },
};
