// One hit in the grid, and the one preview that plays over a tile.

import { refinements } from "./actions.js";
import { go } from "./address.js";
import { json, momentOf, thumbnailOf } from "./api.js";
import { $, h, iconButton, marked } from "./dom.js";
import { attach } from "./playback.js";
import { checkbox } from "./selection.js";
import { clock, fileName, percent, range } from "./wording.js";

const PREVIEW_SECONDS = 5;
let preview;

export function stopPreview() {
  preview?.abort();
}

function startPreview(hit, frame) {
  stopPreview();
  const { signal } = (preview = new AbortController());
  setTimeout(async () => {
    const video = await json(`videos/${hit.video}`, { signal }).catch(() => null);
    if (!video || video.offline || signal.aborted) return;
    const start = Math.max(hit.start, Math.min(hit.time - 1, hit.end - PREVIEW_SECONDS));
    const end = Math.min(hit.end, start + PREVIEW_SECONDS);
    const element = h("video", { muted: true, autoplay: true, playsInline: true, ariaHidden: true });
    element.onplaying = () => element.classList.add("ready");
    element.onended = element.ontimeupdate = () => {
      if (!element.ended && element.currentTime < end - 0.25) return;
      element.currentTime = start;
      element.play().catch(() => {});
    };
    frame.append(element);
    attach(element, video, { start, end, side: 420, signal });
    signal.addEventListener("abort", () => element.remove());
  }, 200);
}

export const outline = ([left, top, width, height]) =>
  h("i.box", { style: { left: percent(left), top: percent(top), width: percent(width), height: percent(height) } });

export function tile(hit) {
  const name = fileName(hit.path);
  const whole = !Object.keys(hit.channels).length;
  const when = whole && !hit.relevance ? clock(hit.end) : range(hit);
  const frame = h("button.frame", {
    type: "button",
    ariaLabel: `Play ${name}, ${when}`,
    value: momentOf(hit),
    onclick: () => (stopPreview(), go({ play: momentOf(hit) }, { replace: true })),
  }, h("img", { src: thumbnailOf(hit), alt: "", loading: hit.thumbnail ? "eager" : "lazy", draggable: false }), h("span.badge", {}, when));
  if (hit.box) frame.append(outline(hit.box));
  const notes = [hit.offline && "offline", hit.weak && "weak", hit.duplicates.length && `${hit.duplicates.length + 1} files`];
  return h("li.tile", {
    onpointerenter: (event) => event.pointerType === "mouse" && startPreview(hit, frame),
    onpointerleave: stopPreview,
  },
  frame,
  checkbox(hit),
  h("div.quick", {}, refinements(hit).map(([symbol, label, act]) => iconButton(symbol, label, act))),
  h("p", { title: hit.path }, h("span.name", {}, name), notes.map((note) => note && h("span.tag", {}, note))),
  hit.snippet && h("div.snippet", {}, marked(hit.snippet)));
}

$("grid").onkeydown = (event) => {
  const tiles = [...$("grid").querySelectorAll(".tile")];
  const across = getComputedStyle($("grid")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  (tiles[tiles.indexOf(event.target.closest(".tile")) + step]?.firstChild ?? (step < 0 ? $("words") : event.target)).focus();
};
$("words").addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown") return;
  event.preventDefault();
  $("grid").querySelector(".frame")?.focus();
});
