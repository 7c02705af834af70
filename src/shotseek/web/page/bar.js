// The search bar: words, files and the chips that show a query's parts.

import { current, go, keep, kept } from "./address.js";
import { json, parseMoment, thumbnailOf } from "./api.js";
import { $, fill, h, icon, iconButton, menu, toast } from "./dom.js";
import { FILTERS, chipText } from "./filters.js";
import { clock, fileName } from "./wording.js";

export const FILES = ["image", "clip", "depth", "sketch", "sound"];
const MOMENTS = { like: "More like", unlike: "Less like", moves: "Moves like" };
const LAYOUTS = [["", "2D or as tagged"], ["sbs", "3D side by side"], ["half-sbs", "3D half side by side"],
  ["tb", "3D top and bottom"], ["half-tb", "3D half top and bottom"], ["sbs-rl", "3D cross-eyed"]];

export const ask = (changes) => go({ text: $("words").value.trim(), view: null, play: null, ...changes });

function partOf(file) {
  if (/\.json$/i.test(file.name)) return "sketch";
  if (/\.depth\.\w+$/i.test(file.name)) return "depth";
  if (file.type.startsWith("audio/")) return "sound";
  return file.type.startsWith("image/") || /\.(heic|heif|avif|mpo|jps|tiff?)$/i.test(file.name) ? "image" : "clip";
}

function add(files) {
  const parts = Object.fromEntries([...files].map((file) => [partOf(file), keep(file)]));
  if (parts.image || parts.clip) Object.assign(parts, { depth: parts.depth, stereo: null, moves: null, box: null });
  if (Object.keys(parts).filter((part) => parts[part]).length < files.length) toast("A search takes one file of each kind: the last was used");
  if (files.length) ask(parts);
}

function chip(label, picture, changes, ...extra) {
  const remove = iconButton("close", `Remove ${label}`, () => (ask(changes), $("words").focus()));
  return h("li.chip", { title: label }, picture, h("span", {}, label), extra, remove);
}

async function fileChip(part, query) {
  const file = await kept(query.get(part));
  const label = part === "sketch" ? "Sketch" : `${part === "depth" ? "Depth: " : ""}${file?.name ?? "A lost file"}`;
  if (part === "sketch") return chip(label, icon("pen"), { sketch: null, pad: null });
  if (part === "depth" || part === "sound") return chip(label, icon(part === "depth" ? "picture" : "sound"), { [part]: null });
  let picture = icon(part === "clip" ? "play" : "picture");
  if (file && part === "image") {
    const [src, plain] = [URL.createObjectURL(file), picture];
    picture = h("img", { src, alt: "", onerror: () => picture.replaceWith(plain) });
    picture.decode().catch(() => {}).finally(() => URL.revokeObjectURL(src));
  }
  const depth = h("input", { type: "file", hidden: true, onchange: () => ask({ depth: keep(depth.files[0]) }) });
  const kinds = menu("3D layout or depth", query.get("stereo") ?? "", [...LAYOUTS, ["depth", "Add its depth…"]],
    (stereo) => (stereo === "depth" ? (depth.click(), (kinds.value = query.get("stereo") ?? "")) : ask({ stereo })));
  return chip(label, picture, { [part]: null, depth: null, stereo: null, box: null }, kinds, depth);
}

async function momentChip(part, text, query) {
  const moment = parseMoment(text);
  const name = await json(`videos/${moment.video}`).then((video) => fileName(video.path), () => "a lost video");
  const shown = chip(MOMENTS[part], h("img", { src: thumbnailOf(moment), alt: "" }),
    { [part]: query.getAll(part).filter((other) => other !== text) });
  shown.title = `${MOMENTS[part]} ${name} at ${clock(moment.start)}`;
  return shown;
}

let shownText, shownParts;
export async function showQuery() {
  const query = current();
  if (shownText !== query.get("text")) $("words").value = (shownText = query.get("text")) ?? "";
  document.title = shownText ? `${shownText} – shotseek` : "shotseek";
  const parts = JSON.stringify([...FILES, ...Object.keys(MOMENTS), ...Object.keys(FILTERS), "stereo"].map((part) => query.getAll(part)));
  if (parts === shownParts) return;
  shownParts = parts;
  const chips = await Promise.all([
    ...FILES.filter((part) => query.has(part)).map((part) => fileChip(part, query)),
    ...Object.keys(MOMENTS).flatMap((part) => query.getAll(part).map((text) => momentChip(part, text, query))),
    ...Object.keys(FILTERS).flatMap((name) => query.getAll(name).map((value) =>
      chip(chipText(name, value), icon("filter"), { [name]: query.getAll(name).filter((other) => other !== value) }))),
  ]);
  if (parts === shownParts) fill($("chips"), chips);
}

$("entry").append(
  iconButton("picture", "Search by a picture or a clip", () => $("files").click()),
  iconButton("pen", "Search by a sketch", () => ask({ pad: current().has("pad") ? null : "1" })),
);
$("bar").onsubmit = (event) => {
  event.preventDefault();
  dispatchEvent(new Event("again"));
  ask({ literal: $("words").value.trim() === current().get("text") ? current().get("literal") : null });
};
$("words").oninput = () => $("words").value || !current().has("text") || ask({});
$("files").onchange = () => (add($("files").files), ($("files").value = ""));
addEventListener("paste", (event) => add(event.clipboardData.files));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("drop").hidden = false;
});
$("drop").ondragleave = () => ($("drop").hidden = true);
addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  $("drop").hidden = true;
  add(event.dataTransfer.files);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea") || $("player").open) return;
  event.preventDefault();
  $("words").select();
});
