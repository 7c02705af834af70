// Ask the search that the address holds, and show its hits or why there are none.

import { current, go, kept } from "./address.js";
import { json, momentOf, overview } from "./api.js";
import { FILES } from "./bar.js";
import { $, button, fill, h, menu, notice, refill } from "./dom.js";
import { buildButton, progressText } from "./library.js";
import { OPTIONS } from "./options.js";
import { stopPreview, tile } from "./tile.js";
import { channelName, count, fileName, sentence } from "./wording.js";

const PAGE = 36;
const MOST = 2000;
const TYPED = OPTIONS.filter(({ kind }) => kind !== "file").map(({ name }) => name);
const PARTS = [...TYPED, "like", "moves", ...FILES];
const PASSED = [...TYPED, "like", "unlike", "per", "in", "after", "before", "path"];
const MOVES = OPTIONS.find(({ name }) => name === "camera").choices;

/** Sends `change` when `hits` has. */
export const results = Object.assign(new EventTarget(), { hits: [] });
let asked, asking, top, exhausted, failure, outdated, notes = [];

const isQuery = (query) => PARTS.some((part) => query.has(part));

async function fetchHits(query, thumbnails, signal) {
  const fields = new URLSearchParams({ top, thumbnails });
  if (!isQuery(query)) return json(`videos?${fields}`, { signal });
  for (const [name, value] of query) if (PASSED.includes(name)) fields.append(name, value);
  const files = FILES.filter((part) => query.has(part));
  if (query.has("moves")) {
    const looks = ["text", "image"].some((part) => query.has(part));
    const channels = ["motion", overview.has("action") && "action", looks && "semantic", query.has("sketch") && "sketch"];
    fields.set("moment", query.get("moves"));
    fields.set("channels", channels.filter(Boolean));
  }
  if (!files.length) return json(`search?${fields}`, { signal });
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  for (const part of files) {
    const file = await kept(query.get(part));
    if (!file) throw new Error(`this browser no longer holds the ${part} of this search. Remove it, and add it again`);
    // As text, a sketch is answered by the server itself, which is quicker.
    body.append(part, part === "sketch" && file.type === "text/plain" ? await file.text() : file);
  }
  return json("search", { method: "POST", body, signal });
}

async function load({ more = false } = {}) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  top = more ? Math.min(MOST, 2 * top) : PAGE;
  $("found").ariaBusy = "true";
  let hits = [];
  try {
    hits = await fetchHits(current(), more ? 0 : PAGE, signal);
    failure = null;
  } catch (error) {
    failure = error;
  }
  if (signal.aborted) return;
  notes = hits.notes ?? [];
  exhausted = hits.length < top || top === MOST;
  if (!more) {
    stopPreview();
    [results.hits, outdated] = [[], false];
    fill($("grid"));
  }
  // A longer list may be ranked a little differently, and what is on screen should stay put.
  const key = current().get("per") === "video" ? (hit) => hit.video : momentOf;
  const shown = new Set(results.hits.map(key));
  const fresh = hits.filter((hit) => !shown.has(key(hit)));
  results.hits.push(...fresh);
  $("grid").append(...fresh.map(tile));
  $("found").ariaBusy = "false";
  explain();
  results.dispatchEvent(new Event("change"));
  // Observing anew reports whether the end is still in view.
  end.unobserve($("more"));
  end.observe($("more"));
}

const end = new IntersectionObserver((seen) => {
  if (seen.at(-1).isIntersecting && !exhausted && $("found").ariaBusy === "false") load({ more: true });
}, { rootMargin: "300px" });

function whyNone(query) {
  const { status, indexing } = overview.now ?? {};
  const working = indexing?.state === "working";
  const library = button("Open the library", () => go({ view: "library" }));
  if (failure?.channel) {
    const title = `This search needs the ${channelName(failure.channel)} channel`;
    if (working) return notice(title, `Hits will appear as soon as it has a video. ${progressText(indexing)}`);
    return notice(title, "It is built once, and then kept up to date.", buildButton(failure.channel));
  }
  if (failure && failure.status !== 409) {
    return notice("That search did not work", sentence(failure.message), button("Try again", () => load()));
  }
  if (status?.videos && isQuery(query)) {
    return notice("Nothing passes the filters", "Try all folders.", button("Clear the filters",
      () => go({ in: null, after: null, before: null, path: null })));
  }
  if (working) return notice("Reading your videos…", `You can search from the first one on. ${progressText(indexing)}`);
  return notice("No videos yet", "Put some in a watched folder, or start with: shotseek serve ~/Videos", library);
}

function explain() {
  const [query, { hits }] = [current(), results];
  const searched = isQuery(query);
  const folders = overview.now?.status?.folders ?? [];
  const per = (value, label) => button(label, () => go({ per: value }), { ariaPressed: query.get("per") === value });
  const moves = MOVES.map((move) => [move, `Camera: ${move.replace("-", " ")}`]);
  if (!$("tools").querySelector("select:focus")) {
    refill($("tools"),
      h("h1", {}, searched ? "Best matches" : "Your videos",
        !searched && overview.now?.status && h("small", {}, count(overview.now.status.videos, "video"))),
      outdated && button("New videos: refresh", () => load(), { kind: ".primary" }),
      searched && folders.length > 1 && menu("Folder", query.get("in") ?? "",
        [["", "All folders"], ...folders.slice(0, 200).map(([path]) => [path, fileName(path)])], (path) => go({ in: path })),
      (overview.has("motion") || query.has("camera")) &&
        menu("Camera move", query.get("camera") ?? "", [["", "Any camera move"], ...moves], (camera) => go({ camera })),
      searched && h("div.switch", { role: "group", ariaLabel: "One hit for each" }, per(null, "Shots"), per("video", "Videos")));
  }
  const flat = hits.some((hit) => hit.details.stereo?.query === "flat" && hit.weights.stereo > 0.5);
  fill($("notice"), !hits.length ? $("found").ariaBusy === "false" && whyNone(query) : [
    hits.every((hit) => hit.weak) && h("p.hint", {}, "These are the nearest, but probably nothing here shows that. Try other words, or a picture."),
    flat && h("p.hint", {}, "The query has no depth, so it was compared by colour and texture alone."),
    notes.map((note) => h("p.hint", {}, note)),
  ]);
}

export function showResults() {
  const query = JSON.stringify([...PARTS, ...PASSED].map((part) => current().getAll(part)));
  if (query === asked) return;
  asked = query;
  document.activeElement.closest("#tools select")?.blur();
  if (!current().has("pad")) scrollTo(0, 0);
  load();
}

overview.addEventListener("change", ({ detail: before }) => {
  const held = (state) => JSON.stringify([state.status?.videos, state.status?.seconds, state.unbuilt]);
  if (!asked) return;
  if (before ? held(before) !== held(overview.now) : failure?.status === 409) {
    // Tiles do not move under someone who is looking through them.
    const idle = !isQuery(current()) && !scrollY && !$("player").open && !$("grid").matches(":hover, :focus-within");
    if (!results.hits.length || idle) load();
    else outdated = true;
  }
  explain();
});
