// What narrows a search. Each has one entry here, from which come its control, its chip and its field in a request.

import { current, go } from "./address.js";
import { post } from "./api.js";
import { $, button, fill, h, toast } from "./dom.js";
import { OPTIONS } from "./options.js";
import { folderName, sentence } from "./wording.js";

const MOVES = OPTIONS.find(({ name }) => name === "camera").choices.map((move) => [move, move.replace("-", " ")]);

/** `many` take several, set apart by semicolons. `asks` makes a query by itself. */
export const FILTERS = {
  said: { label: "Said", asks: true },
  shown: { label: "Written on screen", asks: true },
  without: { label: "Without", many: true },
  then: { label: "Then", many: true },
  gap: { label: "Seconds between steps", type: "number" },
  camera: { label: "Camera", choices: MOVES, asks: true },
  in: { label: "Folder", shown: folderName },
  path: { label: "Path, as *.mov" },
  after: { label: "From", type: "date" },
  before: { label: "Before", type: "date" },
  min_length: { label: "At least, seconds", type: "number", asks: true },
  max_length: { label: "At most, seconds", type: "number", asks: true },
  min_height: { label: "At least", choices: [["720", "HD"], ["1080", "Full HD"], ["2160", "4K"]] },
  orientation: { label: "Shape", choices: ["landscape", "portrait", "square"].map((shape) => [shape, shape]) },
  has_sound: { label: "Sound", choices: [["true", "with"], ["false", "without"]] },
  box: { label: "Part of the picture", hidden: true, shown: () => "" },
  literal: { label: "As typed", hidden: true, shown: () => "" },
};
export const NO_FILTERS = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, null]));

export function chipText(name, value) {
  const { label, choices, shown } = FILTERS[name];
  return [label.split(",")[0], shown ? shown(value) : choices?.find(([key]) => key === value)?.[1] ?? value].filter(Boolean).join(": ");
}

function control(name, { label, type = "text", choices }) {
  const value = current().getAll(name).join("; ");
  return h("label", {}, label, choices
    ? h("select", { name }, [["", "any"], ...choices].map(([key, text]) => h("option", { value: key, selected: key === value }, text)))
    : h("input", { name, type, value, ...(type === "number" && { min: 0, step: "any" }) }));
}

async function saveSearch() {
  const [name, query] = [prompt("A name for this search", current().get("text") ?? ""), current()];
  if (!name) return;
  const kept = [...query.keys()].filter((key) => key in FILTERS || ["text", "per", "all"].includes(key));
  await post(`searches?${new URLSearchParams({ name })}`, Object.fromEntries(kept.map((key) => [key, FILTERS[key]?.many ? query.getAll(key) : query.get(key)])))
    .then(() => toast("Saved its words and filters, under Bins"), (error) => toast(sentence(error.message)));
}

export function toggleFilters() {
  $("refine").hidden = !$("refine").hidden;
  showFilters();
  $("refine").querySelector("input")?.focus();
}

export function showFilters() {
  if ($("refine").hidden || $("refine").contains(document.activeElement)) return;
  fill($("refine"), Object.entries(FILTERS).map(([name, filter]) => !filter.hidden && control(name, filter)),
    h("div.row", {}, h("button.primary", {}, "Apply"), button("Save this search", saveSearch)));
}

$("refine").onsubmit = (event) => {
  event.preventDefault();
  const typed = [...new FormData($("refine"))].map(([name, value]) =>
    [name, FILTERS[name].many ? value.split(";").map((part) => part.trim()) : value.trim()]);
  go({ text: $("words").value.trim(), ...Object.fromEntries(typed) });
};
