// Play the hit that the address names, over its video's timeline, and say why it matched.

import { copyPlace, downloadClip, refinements } from "./actions.js";
import { current, go } from "./address.js";
import { json, momentOf, parseMoment, thumbnailOf } from "./api.js";
import { $, button, fill, h, icon, iconButton, marked, notice } from "./dom.js";
import { panels } from "./panels.js";
import { attach } from "./playback.js";
import { results } from "./results.js";
import { timeline } from "./timeline.js";
import { drawBox, trimmer } from "./trim.js";
import { channelName, clock, fileName, percent, sentence } from "./wording.js";

const dialog = $("player");
const LEAD_IN_SECONDS = 1.5;
let shown, playing, keys, openedAt, last, muted = false;

function step(by) {
  const place = results.hits.findIndex((hit) => momentOf(hit) === shown);
  const hit = place >= 0 && results.hits[place + by];
  if (hit) go({ play: momentOf(hit) }, { replace: true });
}

function why(hit) {
  const several = Object.keys(hit.weights).length > 1;
  const rows = Object.keys(hit.channels).sort((a, b) => (hit.weights[b] ?? 2) - (hit.weights[a] ?? 2)).map((name) => {
    const share = hit.weights[name];
    const details = Object.values(hit.details[name] ?? {}).filter((value) => typeof value === "string");
    return h("li", { title: `Score ${hit.channels[name].toFixed(2)}. ${details.join(", ")}` },
      h("span", {}, channelName(name)),
      h(several ? "span.meter" : "span", {}, several && h("i", { style: { width: percent(share ?? 1) } })),
      h("span", {}, share === undefined ? "match" : several ? `${Math.round(100 * share)}%` : ""));
  });
  return rows.length > 0 && h("section.why", {}, h("h3", {}, `Relevance ${Math.round(100 * hit.relevance)}%`), h("ul", {}, rows),
    hit.snippet && h("p.snippet", {}, marked(hit.snippet)),
    hit.steps.map((one, place) => h("p.muted", {}, `Step ${place + 1} at ${clock(one.time, 1)}`)),
    hit.weak && h("p.muted", {}, "A weak match: probably not what you asked for."));
}

function controls(element, video, hit, signal) {
  const toggle = iconButton("pause", "Play or pause", () => (element.paused ? element.play().catch(() => {}) : element.pause()));
  const sound = iconButton("sound", "Sound on or off", () => (muted = element.muted = !element.muted));
  const time = h("span.time");
  function update() {
    fill(toggle, icon(element.paused ? "play" : "pause"));
    fill(sound, icon(element.muted ? "mute" : "sound"));
    time.textContent = `${clock(element.currentTime)} / ${clock(Math.max(video.info.seconds, element.duration || 0))}`;
  }
  for (const name of ["play", "pause", "timeupdate", "volumechange"]) element.addEventListener(name, update);
  update();
  element.onclick = toggle.onclick;
  const marks = results.hits.filter((other) => other.video === hit.video && Object.keys(other.channels).length && (other === hit || !other.weak))
    .map((other) => ({ ...other, kind: momentOf(other) === shown ? "this" : "other" }));
  const cuts = video.shots.slice(1).map((shot) => shot.start);
  const bar = timeline(element, { seconds: Math.max(video.info.seconds, hit.end), cuts, marks, label: "Place in the video", signal });
  return h("div.row.controls", {}, toggle, bar, time, sound, iconButton("full", "Full screen", () => element.requestFullscreen()));
}

async function open(moment, signal) {
  const place = results.hits.findIndex((hit) => momentOf(hit) === moment);
  const hit = results.hits[place] ?? { ...parseMoment(moment), channels: {}, weights: {} };
  const start = Object.keys(hit.channels).length ? Math.max(hit.start, hit.time - LEAD_IN_SECONDS) : hit.start;
  const element = h("video", { autoplay: true, muted, playsInline: true, poster: thumbnailOf(hit) });
  const stage = h("div.stage", {}, element);
  const onfail = (error) => stage.replaceChildren(notice("This video cannot be played",
    error.status === 404 ? "Its file is away or has changed, or it is no longer in the library." : sentence(error.message),
    button("Try again", () => showPlayer({ again: true }))));
  const close = iconButton("close", "Close", () => dialog.close());
  const video = await json(`videos/${hit.video}`, { signal }).catch(onfail);
  if (signal.aborted) return;
  document.body.append($("toast"));
  const [trim, under] = [trimmer(element, hit), h("div.panels")];
  keys = trim.keys;
  fill(dialog,
    h("header.row", {},
      h("div.title", {}, h("h2", { id: "playing" }, fileName(video?.path ?? hit.path ?? "This video")), h("p.muted", {}, video?.path)),
      iconButton("left", "Previous hit", () => step(-1), { disabled: place < 1 }),
      iconButton("right", "Next hit", () => step(1), { disabled: place < 0 || place === results.hits.length - 1 }),
      close),
    stage,
    video && [controls(element, video, hit, signal), h("div.below", {},
      h("div", {},
        h("div.row", {}, refinements(hit).map(([symbol, label, act]) => button(label, act, { symbol })),
          button("Copy path and time", () => copyPlace(video.path, element.currentTime || start), { symbol: "copy" }),
          button("Search by a part", () => drawBox(element, stage), { symbol: "box", disabled: video.offline }),
          button("Download clip", () => downloadClip({ ...hit, ...trim.marks }, video.path), { symbol: "down", disabled: video.offline })),
        trim.controls,
        h("p.muted", {}, [`${clock(hit.start, 1)} – ${clock(hit.end, 1)}`, `${video.info.width} × ${video.info.height}`,
          video.info.codec, video.info.stereo && `3D (${video.info.stereo})`].filter(Boolean).join("  ·  ")),
        hit.duplicates?.slice(0, 5).map((path) => h("p.muted", {}, `Also in ${path}`))),
      why(hit)), under]);
  if (!dialog.open) openedAt = performance.now();
  if (!dialog.open) dialog.showModal();
  if (video) panels(video, element, signal).then((found) => fill(under, found));
  (dialog.querySelector(".controls button") ?? close).focus();
  if (video?.offline) onfail(new Error("its file is away, or has changed. Connect its disk, or index its folder again"));
  else if (video) attach(element, video, { start, signal, onfail });
}

export function showPlayer({ again = false } = {}) {
  const moment = current().get("play");
  if (moment === shown && !again) return;
  [last, shown] = [shown ?? last, moment];
  playing?.abort();
  playing = new AbortController();
  if (moment) open(moment, playing.signal);
  else dialog.close();
}

// After a reload, the hit is known only once the results are in.
results.addEventListener("change", () => {
  if (shown && !dialog.querySelector(".why") && results.hits.some((hit) => momentOf(hit) === shown && hit.relevance)) showPlayer({ again: true });
});
dialog.onclose = () => {
  document.body.append($("toast"));
  if (current().has("play") && !dialog.open) go({ play: null }, { replace: true });
  [...document.querySelectorAll("#grid .frame")].find((frame) => frame.value === last)?.focus();
};
dialog.onclick = (event) => event.target === dialog && performance.now() - openedAt > 500 && dialog.close();
dialog.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.altKey || event.metaKey || event.ctrlKey) return;
  if (by && !document.fullscreenElement && !event.target.matches("input")) step(by);
  else keys?.[event.key.toLowerCase()]?.();
};
