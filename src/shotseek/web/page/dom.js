// Build elements. Strings only ever become text nodes.

export const $ = (id) => document.getElementById(id);

/** `h("a.big", {href}, "text")`. Names that are not the element's properties become attributes. */
export function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name in element) element[name] = value;
    else element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** The same, but the keyboard's focus stays on the control that has the same label. */
export function refill(element, ...children) {
  const label = (control) => control.ariaLabel ?? control.textContent;
  // A control that is replaced between the press and the release of a click never hears it.
  if (pressed && element.contains(pressed)) return void postponed.set(element, children);
  const focused = element.contains(document.activeElement) && label(document.activeElement);
  fill(element, ...children);
  if (focused) [...element.querySelectorAll("button, select, summary, input")].find((c) => label(c) === focused)?.focus();
}

let pressed;
const postponed = new Map();
addEventListener("pointerdown", ({ target }) => (pressed = target.closest?.("button")), true);
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, () => {
    pressed = null;
    const due = [...postponed];
    postponed.clear();
    setTimeout(() => due.forEach(([element, children]) => refill(element, children)));
  }, true);
}

const ICONS = {
  picture: "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM3 16l5-5 5 5 3-3 5 5M16 9h.01",
  pen: "M4 20l1-4L16 5a2.1 2.1 0 0 1 3 3L8 19zM14 7l3 3",
  erase: "M9 20l-5-5a1.5 1.5 0 0 1 0-2l9-9a1.5 1.5 0 0 1 2 0l5 5a1.5 1.5 0 0 1 0 2l-9 9zM8 9l7 7M11 20h9",
  undo: "M9 14L4 9l5-5M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  close: "M6 6l12 12M18 6L6 18",
  more: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM21 21l-5-5M8 11h6M11 8v6",
  less: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM21 21l-5-5M8 11h6",
  moves: "M3 8h9M5 12h12M3 16h7M15 7l5 5-5 5",
  copy: "M10 9h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM5 15H4V4h11v1",
  down: "M12 4v11M7 11l5 5 5-5M5 20h14",
  up: "M12 16V5M7 9l5-5 5 5M5 20h14",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  plus: "M12 5v14M5 12h14",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  sound: "M4 9v6h4l5 4V5L8 9zM17 9a4 4 0 0 1 0 6",
  mute: "M4 9v6h4l5 4V5L8 9zM17 10l4 4M21 10l-4 4",
  filter: "M4 6h16M7 12h10M10 18h4",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 2h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  box: "M7 3v14h14M3 7h14v14",
  redo: "M15 14l5-5-5-5M20 9H10a5.5 5.5 0 0 0 0 11h3",
  full: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  return fill(svg, path);
}

export const button = (label, onclick, { symbol, kind = "", ...rest } = {}) =>
  h(`button${kind}`, { type: "button", onclick, ...rest }, symbol && icon(symbol), label);

export const iconButton = (symbol, label, onclick, rest = {}) =>
  h("button.icon", { type: "button", title: label, ariaLabel: label, onclick, ...rest }, icon(symbol));

export const menu = (label, value, choices, choose) =>
  h("select", { ariaLabel: label, onchange: (event) => choose(event.target.value) },
    choices.map(([key, text]) => h("option", { value: key, selected: key === value }, text)));

/** An empty, waiting or failed state: what is the matter, and what to do next. */
export const notice = (title, advice, ...actions) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, advice), h("div.row", {}, actions));

/** A snippet, with what is between « and » marked. */
export const marked = (snippet) => snippet.split(/[«»]/).map((part, place) => (place % 2 ? h("mark", {}, part) : part));

export const card = (title, action, ...content) => h("section.card", {}, h("div.row", {}, h("h2", {}, title), action), content);
export const line = (title, detail, ...rest) => h("li.row", {}, h("div.title", {}, h("p", {}, title), h("p.muted", {}, detail)), rest);

let fading;
export function toast(text) {
  const shown = fill($("toast"), text);
  // Nothing outside a modal dialog can be seen over it.
  (document.querySelector("dialog[open]") ?? document.body).append(shown);
  clearTimeout(fading);
  fading = setTimeout(() => fill(shown), 4000);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
