// What the library holds, how its indexing goes, and its channels.

import { overview } from "./api.js";
import { choose, openChooser } from "./chooser.js";
import { $, button, card, h, line, refill, toast } from "./dom.js";
import { CHANNELS, channelName, count, duration, sentence, size } from "./wording.js";

const LISTED = 200;
const STATES = { off: "No folder is watched", working: "Indexing", watching: "Up to date", paused: "Paused", failed: "Indexing has stopped" };

const act = (action) => () => overview.refresh(`library/${action}`).catch((error) => toast(sentence(error.message)));

export function progressText({ progress, seconds_left: left, message }) {
  if (message) return sentence(message);
  if (!progress) return "Looking for new videos.";
  return `${progress.is_first_pass ? "First pass: " : ""}${progress.files_done} of ${count(progress.files_total, "file")}${left ? `, about ${duration(left)} left` : ""}.`;
}

export function buildButton(name) {
  const seconds = overview.now?.unbuilt[name];
  const label = `Build${seconds ? ` (about ${duration(seconds)})` : ""}`;
  return button(label, act(`channels/${encodeURIComponent(name)}`), { kind: ".primary", ariaLabel: `${label}: ${channelName(name)}` });
}

export const addButton = () => overview.now?.may_choose_folders && button("Choose a folder", () => openChooser(), { symbol: "folder", kind: ".primary" });

function indexing({ indexing: now, watched, away }) {
  const busy = now.state === "working";
  const advice = {
    off: "Videos are indexed as they arrive in the folders that are watched.",
    failed: now.message && sentence(now.message),
    watching: `New videos in ${count(watched.length, "folder")} are indexed as they arrive.`,
    paused: "Nothing is lost. It carries on where it stopped.",
  };
  const action = ["working", "watching"].includes(now.state) ? button("Pause", act("pause"), { symbol: "pause" })
    : now.state !== "off" && button("Resume", act("resume"), { symbol: "play", kind: ".primary" });
  const done = now.progress && { value: now.progress.share };
  return card(now.state === "watching" && away.length ? "A watched folder is away" : STATES[now.state], action,
    (busy || (now.state === "paused" && done)) && h("progress", { ariaLabel: "Indexing", ...done }),
    h("p.muted", {}, advice[now.state] ?? progressText(now)));
}

function channel(name, { status, unbuilt, indexing: now }) {
  const chosen = status.channels.includes(name);
  const offline = status.offline === status.videos && h("span.tag", {}, "its videos are offline");
  const state = !unbuilt[name] ? h("span.tag.good", {}, "built")
    : chosen && now.state === "working" ? h("span.tag", {}, "building") : offline || buildButton(name);
  return line(channelName(name), CHANNELS[name]?.[1], state);
}

function problems(title, found, action) {
  return found.length > 0 && card(`${title} (${found.length})`, action,
    h("ul.lines", {}, found.slice(0, LISTED).map(({ path, reason }) => line(path, sentence(reason)))),
    found.length > LISTED && h("p.muted", {}, "shotseek status lists them all."));
}

export function showLibrary() {
  if (!overview.now) return;
  const { status, watched, unbuilt, unread, away, may_choose_folders: mayChoose } = overview.now;
  const folders = new Map([...watched.map((path) => [path, 0]), ...(status?.folders ?? [])]);
  const failed = new Map([...unread, ...(status?.failed ?? [])].map((problem) => [problem.path, problem]));
  const figures = status?.videos && [[status.videos.toLocaleString("en"), "videos"], [duration(status.seconds), "of footage"],
    [status.shots.toLocaleString("en"), "shots"], [size(status.bytes), "of index"]];
  refill($("library"),
    h("h1", {}, "Library", h("small", {}, status?.library)),
    figures && h("ul.figures", {}, figures.map(([value, label]) => h("li.card", {}, h("strong", {}, value), h("span.muted", {}, label)))),
    indexing(overview.now),
    problems("Could not be read", [...failed.values()], button("Try again", act("resume?retry=true"))),
    card("Folders", addButton(), h("ul.lines", {},
      [...folders].slice(0, LISTED).map(([path, videos]) => line(path, count(videos, "video"),
        away.includes(path) ? h("span.tag", {}, "away") : watched.includes(path) && h("span.tag.good", {}, "watched"),
        mayChoose && [button("Exclude a part", () => openChooser(path, "exclude"), { ariaLabel: `Exclude a part of ${path}` }),
          button("Forget", () => confirm(`Forget ${path}? No video is touched.`) && choose("forget", path), { ariaLabel: `Forget ${path}` })])),
      status?.excludes.map((path) => line(path, "excluded", mayChoose && /^([A-Z]:)?[\\/]/i.test(path) && button("Include again", () => choose("include", path)))))),
    status?.videos > 0 && card("Ways to search", null, h("ul.lines", {},
      [...new Set([...status.channels, ...Object.keys(unbuilt)])].map((name) => channel(name, overview.now)))),
    problems("Warnings", status?.warnings ?? []));
}

overview.addEventListener("change", () => {
  $("pulse").hidden = overview.now.indexing.state !== "working";
  $("pulse").title = `Indexing. ${progressText(overview.now.indexing)}`;
  const { indexing: now, away } = overview.now;
  $("progress").hidden = !["working", "paused", "failed"].includes(now.state) && !away.length;
  refill($("progress"), !$("progress").hidden && [
    h("strong", {}, now.state === "watching" ? "A watched folder is away" : STATES[now.state]),
    now.state === "working" && h("progress", { ariaLabel: "Progress", ...(now.progress && { value: now.progress.share }) }),
    h("span.muted", {}, { paused: "Videos that are not yet indexed cannot be found.", watching: away.join(", ") }[now.state] ?? progressText(now)),
    ["paused", "failed"].includes(now.state) && button("Go on", act("resume"))]);
  if (!$("library").hidden) showLibrary();
});
