// Play the hit that the address names, over its video's timeline, and say why it matched.

import { copyPlace, downloadClip, refinements } from "./actions.js";
import { current, go } from "./address.js";
import { json, momentOf, parseMoment, thumbnailOf } from "./api.js";
import { $, button, fill, h, icon, iconButton, notice } from "./dom.js";
import { attach } from "./playback.js";
import { results } from "./results.js";
import { timeline } from "./timeline.js";
import { channelName, clock, fileName, percent, sentence } from "./wording.js";

const dialog = $("player");
let shown, playing;

function step(by) {
  const place = results.hits.findIndex((hit) => momentOf(hit) === shown);
  const hit = place >= 0 && results.hits[place + by];
  if (hit) go({ play: momentOf(hit) }, { replace: true });
}

function why(hit) {
  const rows = Object.keys(hit.channels).sort((a, b) => (hit.weights[b] ?? 2) - (hit.weights[a] ?? 2)).map((name) => {
    const share = hit.weights[name];
    const details = Object.values(hit.details[name] ?? {}).filter((value) => typeof value === "string");
    return h("li", { title: `Score ${hit.channels[name].toFixed(2)}. ${details.join(", ")}` },
      h("span", {}, channelName(name)),
      h("span.meter", {}, h("i", { style: { width: percent(share ?? 1) } })),
      h("span", {}, share === undefined ? "proof" : `${Math.round(100 * share)}%`));
  });
  return rows.length > 0 && h("section.why", {}, h("h3", {}, "Why it matched"), h("ul", {}, rows),
    hit.weak && h("p.muted", {}, "A weak match: probably not what you asked for."));
}

function controls(element, video, hit, signal) {
  const toggle = iconButton("pause", "Play or pause", () => (element.paused ? element.play().catch(() => {}) : element.pause()));
  const sound = iconButton("sound", "Sound on or off", () => (element.muted = !element.muted));
  const time = h("span.time");
  function update() {
    fill(toggle, icon(element.paused ? "play" : "pause"));
    fill(sound, icon(element.muted ? "mute" : "sound"));
    time.textContent = `${clock(element.currentTime)} / ${clock(video.info.seconds)}`;
  }
  for (const name of ["play", "pause", "timeupdate", "volumechange"]) element.addEventListener(name, update);
  update();
  element.onclick = toggle.onclick;
  const marks = results.hits.filter((other) => other.video === hit.video && Object.keys(other.channels).length && (other === hit || !other.weak))
    .map((other) => ({ ...other, kind: momentOf(other) === shown ? "this" : "other" }));
  const cuts = video.shots.slice(1).map((shot) => shot.start);
  const bar = timeline(element, { seconds: video.info.seconds, cuts, marks, label: "Place in the video", signal });
  return h("div.row.controls", {}, toggle, bar, time, sound, iconButton("full", "Full screen", () => element.requestFullscreen()));
}

async function open(moment, signal) {
  const place = results.hits.findIndex((hit) => momentOf(hit) === moment);
  const hit = results.hits[place] ?? { ...parseMoment(moment), channels: {} };
  const start = Object.keys(hit.channels).length ? hit.time : hit.start;
  const element = h("video", { autoplay: true, playsInline: true, poster: thumbnailOf(hit) });
  const stage = h("div.stage", {}, element);
  const onfail = (error) => stage.replaceChildren(notice("This video cannot be played", sentence(error.message)));
  const close = iconButton("close", "Close", () => dialog.close());
  const video = await json(`videos/${hit.video}`, { signal }).catch(onfail);
  if (signal.aborted) return;
  document.body.append($("toast"));
  fill(dialog,
    h("header.row", {},
      h("div.title", {}, h("h2", { id: "playing" }, fileName(video?.path ?? "Not found")), h("p.muted", {}, video?.path)),
      iconButton("left", "Previous hit", () => step(-1), { disabled: place < 1 }),
      iconButton("right", "Next hit", () => step(1), { disabled: place < 0 || place === results.hits.length - 1 }),
      close),
    stage,
    video && [controls(element, video, hit, signal), h("div.below", {},
      h("div", {},
        h("div.row", {}, refinements(hit).map(([symbol, label, act]) => button(label, act, { symbol })),
          button("Copy path and time", () => copyPlace(video.path, element.currentTime || start), { symbol: "copy" }),
          button("Download clip", () => downloadClip(hit, video.path), { symbol: "down", disabled: video.offline })),
        h("p.muted", {}, [`${clock(hit.start, 1)} – ${clock(hit.end, 1)}`, `${video.info.width} × ${video.info.height}`,
          video.info.codec, video.info.stereo && `3D (${video.info.stereo})`].filter(Boolean).join("  ·  ")),
        hit.duplicates?.slice(0, 5).map((path) => h("p.muted", {}, `Also in ${path}`))),
      why(hit))]);
  if (!dialog.open) dialog.showModal();
  (dialog.querySelector(".controls button") ?? close).focus();
  if (video?.offline) onfail(new Error("its file is away, or has changed. Connect its disk, or index its folder again"));
  else if (video) attach(element, video, { start, signal, onfail });
}

export function showPlayer({ again = false } = {}) {
  const moment = current().get("play");
  if (moment === shown && !again) return;
  shown = moment;
  playing?.abort();
  playing = new AbortController();
  if (moment) open(moment, playing.signal);
  else dialog.close();
}

// After a reload, the hit is known only once the results are in.
results.addEventListener("change", () => shown && showPlayer({ again: true }), { once: true });
dialog.onclose = () => {
  document.body.append($("toast"));
  if (current().has("play") && !dialog.open) go({ play: null }, { replace: true });
};
dialog.onclick = (event) => event.target === dialog && dialog.close();
dialog.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.metaKey && !event.target.matches("input")) step(by);
};
