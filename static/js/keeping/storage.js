// What this browser keeps of someone's unsent work. Each entry names its person, and goes when another signs in.

const PREFIX = "blindreview:";
const { person } = document.body.dataset;

class JsonStorage {
  constructor(open) {
    this.open = open;
    if (!person) return;
    for (const key of this.keys()) if (!this.read(key)) this.remove(key);
  }

  keys() {
    const all = this.#use((storage) => Object.keys(storage)) ?? [];
    return all.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  }

  read(key) {
    const entry = this.#use((storage) => JSON.parse(storage.getItem(PREFIX + key)));
    return entry && (entry.person ?? person) === person ? entry : null;
  }

  /** Says whether it was kept. */
  write(key, entry) {
    const text = JSON.stringify({ ...entry, person });
    return Boolean(person && this.#use((storage) => storage.setItem(PREFIX + key, text) ?? true));
  }

  remove(key) {
    this.#use((storage) => storage.removeItem(PREFIX + key));
  }

  /** Calls back when another tab has changed an entry. */
  watch(key, changed, signal) {
    addEventListener("storage", (event) => event.key === PREFIX + key && changed(), { signal });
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

export const inBrowser = new JsonStorage(() => localStorage);
export const inTab = new JsonStorage(() => sessionStorage);
