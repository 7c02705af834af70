// Bins and saved searches.

import { current, go, visit } from "./address.js";
import { json, momentOf, thumbnailOf } from "./api.js";
import { $, button, card, h, iconButton, line, refill, toast } from "./dom.js";
import { FORMATS, binAddress, changeBin, exportBin, selection, useBin } from "./selection.js";
import { count, fileName, range, sentence } from "./wording.js";

const remove = (path) => json(path, { method: "DELETE" }).then(() => useBin(selection.name), (error) => toast(sentence(error.message)));

function entry(name, hit) {
  const label = `${fileName(hit.path)}, ${range(hit)}`;
  return h("li.row", {},
    h("button.frame", { type: "button", ariaLabel: `Play ${label}`, disabled: hit.offline, onclick: () => go({ play: momentOf(hit) }) },
      hit.relevance > 0 && h("img", { src: thumbnailOf(hit), alt: "", loading: "lazy" })),
    h("div.title", {}, h("p", {}, label, " ", hit.offline && h("span.tag", {}, "offline")),
      h("input", { value: hit.note ?? "", placeholder: "A note", maxLength: 10000, ariaLabel: `Note on ${label}`,
        onchange: ({ target }) => changeBin("change", [hit], { note: target.value }, name) })),
    iconButton("trash", `Take out ${label}`, () => changeBin("remove", [hit], {}, name)));
}

function run(options) {
  const names = { within: "in", top: "all" };
  const pairs = Object.entries(options).flatMap(([key, value]) =>
    key === "top" && value !== null ? [] : [value ?? true].flat().map((one) => [names[key] ?? key, one]));
  visit(`/?${new URLSearchParams(pairs)}`);
}

export async function showBins() {
  const { bins, searches } = await json("bins").catch((error) => (toast(sentence(error.message)), { bins: {}, searches: {} }));
  const name = [current().get("bin"), selection.name, ...Object.keys(bins)].find((one) => Object.hasOwn(bins, one));
  const hits = name ? await json(binAddress(name)) : [];
  const typed = h("input", { ariaLabel: "The new bin's name", placeholder: "A new bin", maxLength: 200, required: true });
  async function onsubmit(event) {
    event.preventDefault();
    const made = typed.value.trim().replace(/\s+/g, " ");
    await changeBin("add", [], {}, made);
    await useBin(made);
    go({ bin: made });
  }
  if (document.activeElement.matches("#bins li input")) return;
  refill($("bins"), h("h1", {}, "Bins", h("small", {}, `Ticked hits go to ${selection.name}.`)),
    h("div.row", {}, Object.entries(bins).map(([one, size]) => button(`${one} (${size})`, () => go({ bin: one }), { ariaPressed: one === name })),
      h("form.row", { onsubmit }, typed, h("button", {}, "Make"))),
    name && card(`${name}: ${count(hits.length, "hit")}`, [
      name !== selection.name && button("Send ticks here", () => useBin(name)),
      button("Delete", () => confirm(`Delete the bin ${name}? No video is touched.`) && remove(binAddress(name)), { symbol: "trash" })],
    hits.length > 0 && h("div.row", {}, Object.entries(FORMATS).map(([format, label]) => button(label, () => exportBin(name, format), { symbol: "down" }))),
    hits.length ? h("ul.lines.entries", {}, hits.map((hit) => entry(name, hit))) : h("p.muted", {}, "Tick a hit, or trim one in the player with I and O.")),
    Object.keys(searches).length > 0 && card("Saved searches", null, h("ul.lines", {}, Object.entries(searches).map(([one, options]) =>
      line(one, options.text ?? "", button("Run", () => run(options), { ariaLabel: `Run ${one}` }),
        iconButton("trash", `Forget ${one}`, () => remove(`searches?${new URLSearchParams({ name: one })}`)))))));
}

selection.addEventListener("change", () => $("bins").hidden || showBins());
