// What this browser keeps of someone's unsent work. Each entry is its person's alone, and waits while another is in.

const { person } = document.body.dataset;

class JsonStorage {
  constructor(open, prefix) {
    Object.assign(this, { open, prefix });
    if (!person) return;
    // A colleague's answers stay in the browser only if the server lacks them.
    for (const key of this.keys()) if (!this.read(key) && this.#parse(key)?.saved) this.remove(key);
  }

  keys() {
    const all = this.#use((storage) => Object.keys(storage)) ?? [];
    return all.filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }

  read(key) {
    const entry = this.#parse(key);
    return entry && (entry.person ?? person) === person ? entry : null;
  }

  /** Says whether it was kept. */
  write(key, entry) {
    const text = JSON.stringify({ ...entry, person });
    return Boolean(person && this.#use((storage) => storage.setItem(this.prefix + key, text) ?? true));
  }

  remove(key) {
    this.#use((storage) => storage.removeItem(this.prefix + key));
  }

  /** Calls back when another tab has changed an entry. */
  watch(key, changed, signal) {
    addEventListener("storage", (event) => event.key === this.prefix + key && changed(), { signal });
  }

  #parse(key) {
    return this.#use((storage) => JSON.parse(storage.getItem(this.prefix + key)));
  }

  /** Storage can be full or switched off. */
  #use(use) {
    try {
      return use(this.open());
    } catch {
      return null;
    }
  }
}

// Its keys hold an assignment's id, so no two people share one.
export const inBrowser = new JsonStorage(() => localStorage, "blindreview:");
export const inTab = new JsonStorage(() => sessionStorage, `blindreview:${encodeURIComponent(person)}:`);
