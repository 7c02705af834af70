// What the player shows under a video: its transcript, its shots, and where its pieces came from.

import { json, thumbnailOf } from "./api.js";
import { fill, h } from "./dom.js";
import { channelName, clock, fileName, percent, range, sentence } from "./wording.js";

const seek = (element, time) => () => (element.currentTime = time);

/** It is filled when it is first opened. */
function panel(title, make, open = false) {
  const [content, shell] = [h("div"), h("details.panel", { open }, h("summary", {}, title))];
  shell.addEventListener("toggle", async () => {
    fill(content, h("progress", { ariaLabel: title }));
    fill(content, await Promise.resolve().then(make).catch((error) => h("p.muted", {}, sentence(error.message))));
  }, { once: true });
  shell.append(content);
  return shell;
}

function transcript(lines, element) {
  const rows = lines.map(({ start, text, source }) => h("button", { type: "button", title: channelName(source), onclick: seek(element, start) },
    h("span.time", {}, clock(start)), h(source === "screen" ? "em" : "span", {}, text)));
  const list = h("div.transcript", {}, rows);
  let now;
  element.addEventListener("timeupdate", () => {
    const row = rows[lines.findLastIndex(({ start }) => start <= element.currentTime + 0.05)];
    if (row === now) return;
    now?.removeAttribute("aria-current");
    (now = row)?.setAttribute("aria-current", "true");
    if (row && !list.matches(":hover, :focus-within")) list.scrollTop = row.offsetTop - list.clientHeight / 3;
  });
  return list;
}

const storyboard = ({ video, shots }, element) => h("ul.tiles.small", {}, shots.map((shot) => h("li", {},
  h("button.frame", { type: "button", ariaLabel: `Go to ${range(shot)}`, onclick: seek(element, shot.start) },
    h("img", { src: thumbnailOf({ video, ...shot }), alt: "", loading: "lazy" }), h("span.badge", {}, clock(shot.start))))));

async function sources({ video, info }, element) {
  const pieces = await json(`videos/${video}/conform`);
  return [h("div.timeline", { ariaHidden: true }, pieces.map(({ start, end, source }) =>
    source && h("i.this", { style: { left: percent(start / info.seconds), width: `calc(${percent((end - start) / info.seconds)} - 2px)` } }))),
  h("div.transcript", {}, pieces.map((piece) => h("button", { type: "button", onclick: seek(element, piece.start) }, h("span.time", {}, range(piece)),
    piece.source ? `${fileName(piece.source.path)}, ${piece.source_in} to ${piece.source_out}${piece.speed === 1 ? "" : ` at ${piece.speed}x`}` : "No source in the library")))];
}

export async function panels(video, element, signal) {
  const lines = await json(`videos/${video.video}/transcript`, { signal }).catch(() => []);
  return [lines.length > 0 && panel("Transcript", () => transcript(lines, element), true),
    video.info.width > 0 && [panel("Storyboard", () => storyboard(video, element)), panel("Where it came from", () => sources(video, element))]];
}
