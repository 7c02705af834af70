// Hits that are ticked. They are one of the library's bins, so they outlast the page.

import { download } from "./actions.js";
import { go } from "./address.js";
import { json, momentOf, post } from "./api.js";
import { $, button, h, iconButton, refill, toast } from "./dom.js";
import { clock, fileName, sentence } from "./wording.js";

export const FORMATS = { csv: "CSV", edl: "EDL", xml: "Premiere XML", fcpxml: "FCPXML", otio: "OTIO", zip: "Clips" };
export const binAddress = (name, rest = "", more = {}) => `bin${rest}?${new URLSearchParams({ name, ...more })}`;
const plain = ({ video, start, end, time = start }) => ({ video, start, end, time });

/** The bin that ticks go to. Sends `change` when its `hits` have. */
export const selection = Object.assign(new EventTarget(), { name: localStorage.bin ?? "Selection", hits: [] });
let changing = Promise.resolve();

export function exportBin(name, format) {
  if (format === "zip") toast("Cutting the clips…");
  return download(binAddress(name, "/export", { format }), `${name}.${format}`);
}

export const isChosen = (hit) => selection.hits.some((other) => momentOf(other) === momentOf(hit));

function show(hits) {
  selection.hits = hits;
  const chosen = new Set(hits.map(momentOf));
  for (const box of document.querySelectorAll(".tick")) box.checked = chosen.has(box.value);
  $("selection").hidden = !hits.length;
  refill($("selection"), h("strong", {}, `${hits.length} in ${selection.name}`),
    button("Open", () => go({ view: "bins", bin: selection.name, play: null })),
    ["csv", "edl"].map((format) => button(FORMATS[format], () => exportBin(selection.name, format), { symbol: "down" })),
    iconButton("close", "Hide this bar", () => ($("selection").hidden = true)));
  selection.dispatchEvent(new Event("change"));
}

export async function useBin(name) {
  localStorage.bin = selection.name = name;
  const { bins } = await json("bins").catch(() => ({ bins: {} }));
  show(Object.hasOwn(bins, name) ? await json(binAddress(name)) : []);
}

/** Changes are sent in turn, so that quick ticks cannot overtake each other. */
export function changeBin(action, hits, rest = {}, name = selection.name) {
  changing = changing.then(() => post(binAddress(name), { action, hits: hits.map(plain), ...rest }))
    .then((held) => show(name === selection.name ? held : selection.hits), (error) => (toast(sentence(error.message)), show(selection.hits)));
  return changing;
}

export const checkbox = (hit) => h("input.tick", {
  type: "checkbox",
  value: momentOf(hit),
  checked: isChosen(hit),
  ariaLabel: `Select ${fileName(hit.path)} at ${clock(hit.start)}`,
  onchange: ({ target }) => changeBin(target.checked ? "add" : "remove", [hit]),
});

useBin(selection.name);
