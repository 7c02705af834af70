// The address holds the search. Files and sketches are too large for it, so it names them in the browser's own store.

export const current = () => new URLSearchParams(location.search);

/** Sets or, with null, removes some parameters. Whatever shows the address then hears `popstate`. */
export function go(changes, { replace = false } = {}) {
  const next = current();
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const one of [value].flat()) if (one) next.append(name, one);
  }
  visit(`/${next.size ? "?" : ""}${next}`, replace);
}

export function visit(address, replace = false) {
  history[replace || address === location.pathname + location.search ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("popstate"));
}

const KEPT = 300;
const KEPT_BYTES = 50e6;
const held = new Map();
const settled = (asked) => new Promise((resolve, reject) => Object.assign(asked, {
  onsuccess: () => resolve(asked.result),
  onerror: () => reject(asked.error),
}));
const opening = indexedDB.open("shotseek");
opening.onupgradeneeded = () => opening.result.createObjectStore("files");
const database = settled(opening);
const store = async (mode) => (await database).transaction("files", mode).objectStore("files");

/** Returns the file's key. A large one is kept only while the page is open. */
export function keep(file) {
  const key = Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
  held.set(key, file);
  store("readwrite").then(async (files) => {
    if (file.size <= KEPT_BYTES) files.put(file, key);
    for (const old of (await settled(files.getAllKeys())).slice(0, -KEPT)) files.delete(old);
  }).catch(console.warn);
  return key;
}

export const kept = async (key) => held.get(key) ?? store().then((files) => settled(files.get(key))).catch(() => null);
