// Ask the search that the address holds, and show its hits or why there are none.

import { current, go, kept } from "./address.js";
import { json, momentOf, overview } from "./api.js";
import { FILES } from "./bar.js";
import { $, button, fill, h, menu, notice, refill } from "./dom.js";
import { FILTERS, NO_FILTERS, showFilters, toggleFilters } from "./filters.js";
import { addButton, buildButton, progressText } from "./library.js";
import { OPTIONS } from "./options.js";
import { stopPreview, tile } from "./tile.js";
import { channelName, count, sentence } from "./wording.js";

const PAGE = 36;
const MOST = 5000;
const TYPED = OPTIONS.filter(({ kind, name }) => kind !== "file" && name !== "box").map(({ name }) => name);
const PARTS = [...TYPED, "like", "moves", ...FILES, ...Object.keys(FILTERS).filter((name) => FILTERS[name].asks)];
const PASSED = [...TYPED, ...Object.keys(FILTERS), "like", "unlike", "per", "all"];
const ORDERS = [["", "Last changed"], ["newest", "Newest"], ["oldest", "Oldest"], ["name", "By name"], ["longest", "Longest"]];

/** Sends `change` when `hits` has. */
export const results = Object.assign(new EventTarget(), { hits: [] });
let asked, asking, top, exhausted, failure, outdated, told = {};

const isQuery = (query) => PARTS.some((part) => query.has(part));

async function fetchHits(query, thumbnails, signal) {
  const fields = new URLSearchParams({ top, thumbnails });
  for (const [name, value] of query) if (PASSED.includes(name)) fields.append(name, value);
  if (!isQuery(query)) return json(`videos?${fields}&sort=${encodeURIComponent(query.get("sort") ?? "changed")}`, { signal });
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
  told = hits;
  exhausted = hits.length < top || top === MOST || (current().has("all") && isQuery(current()));
  if (!more) {
    stopPreview();
    [results.hits, outdated] = [[], false];
    fill($("grid"));
  }
  // A longer list may be ranked a little differently, and what is on screen should stay put.
  const key = current().get("per") === "video" ? (hit) => hit.video : momentOf;
  const shown = new Set(results.hits.map(key));
  const fresh = hits.filter((hit) => !shown.has(key(hit)));
  const weakOnes = () => results.hits.filter((hit) => hit.weak);
  const hadWeak = weakOnes().length > 0;
  results.hits = [...results.hits, ...fresh].sort((a, b) => a.weak - b.weak);
  const good = fresh.filter((hit) => !hit.weak).map(tile);
  if (hadWeak) $("grid").querySelector(".weak-line").before(...good);
  else $("grid").append(...good, ...(weakOnes().length ? [h("li.weak-line", {}, "Weak hits: probably not what you asked for")] : []));
  $("grid").append(...fresh.filter((hit) => hit.weak).map(tile));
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
    if (working && overview.has(failure.channel)) return notice(title, `Hits will appear as soon as it has a video. ${progressText(indexing)}`);
    return notice(title, "It is built once, and then kept up to date.", buildButton(failure.channel));
  }
  if (failure && failure.status !== 409) {
    return notice("That search did not work", sentence(failure.message), button("Try again", () => load()));
  }
  if (status?.videos) {
    return notice("Nothing matches", "Try other words, or fewer filters.", button("Clear the filters", () => go({ ...NO_FILTERS, all: null })));
  }
  if (indexing?.state === "failed") return notice("Indexing has stopped", sentence(indexing.message), library);
  if (indexing?.state === "paused") return notice("Indexing is paused", "No video was finished before that.", library);
  if (working) return notice("Reading your videos…", `You can search from the first one on. ${progressText(indexing)}`);
  return notice("No videos yet", addButton() ? "Choose a folder of footage. Nothing in it is ever changed." : "Name a folder when you start shotseek serve.", addButton());
}

function explain() {
  const [query, { hits }] = [current(), results];
  const searched = isQuery(query);
  const { status, indexing } = overview.now ?? {};
  const per = (value, label) => button(label, () => go({ per: value }), { ariaPressed: query.get("per") === value });
  if (!$("tools").querySelector("select:focus")) {
    refill($("tools"),
      h("h1", {}, !searched ? "Your videos" : query.has("all") ? count(hits.length, "relevant hit") : "Best matches",
        !searched && status && !Object.keys(FILTERS).some((name) => query.has(name)) && h("small", {}, count(status.videos, "video"))),
      outdated && button("The library has changed: refresh", () => load(), { kind: ".primary" }),
      button("Narrow", () => (toggleFilters(), explain()), { symbol: "filter", ariaExpanded: !$("refine").hidden }),
      searched ? [button("All relevant", () => go({ all: query.has("all") ? null : "true" }), { ariaPressed: query.has("all") }),
        h("div.switch", { role: "group", ariaLabel: "One hit for each" }, per(null, "Shots"), per("video", "Videos"))]
        : menu("Order", query.get("sort") ?? "", ORDERS, (sort) => go({ sort })));
  }
  const flat = hits.some((hit) => hit.details.stereo?.query === "flat" && hit.weights.stereo > 0.5);
  const unfinished = ["working", "paused", "failed"].includes(indexing?.state);
  const note = (text, channel) => h("p.hint.row", {}, channel ? text.replace(/[.:] (Indexing it takes|run shotseek).*/, ".") : text,
    channel && indexing?.state !== "working" && buildButton(channel));
  refill($("notice"),
    told.reading && h("p.hint.row", {}, `${told.reading}.`, button("Take it as it is", () => go({ literal: "true" }))),
    told.notes?.map((text, place) => note(text, told.unbuilt?.[place])),
    !searched && query.has("unlike") && h("p.hint", {}, "“Less like” needs something to search for as well."),
    !hits.length ? $("found").ariaBusy === "false" && whyNone(query) : [
      hits.every((hit) => hit.weak) && h("p.hint", {}, unfinished
        ? "Nothing that is indexed so far seems to show that." : "These are the nearest, but probably nothing here shows that. Try other words, or a picture."),
      flat && h("p.hint", {}, "The query has no depth, so it was compared by colour and texture alone.")]);
  refill($("more"), hits.length > 0 && failure && h("p.hint.row", {}, `No more hits could be loaded: ${failure.message}.`, button("Try again", () => load({ more: true }))));
}

addEventListener("again", () => (asked = null));

export function showResults() {
  const query = JSON.stringify([...PARTS, ...PASSED, "sort"].map((part) => current().getAll(part)));
  showFilters();
  if (query === asked) return;
  asked = query;
  document.activeElement.closest("#tools select")?.blur();
  if (!current().has("pad")) scrollTo(0, 0);
  load();
}

overview.addEventListener("change", ({ detail: before }) => {
  const held = (state) => JSON.stringify([state.status?.videos, state.status?.offline, state.status?.provisional, state.status?.seconds, state.unbuilt]);
  if (!asked) return;
  if (before ? held(before) !== held(overview.now) : failure?.status === 409) {
    // Tiles do not move under someone who is looking through them.
    const idle = !isQuery(current()) && !scrollY && !$("player").open && !$("grid").matches(":hover, :focus-within");
    if (!results.hits.length || idle) load();
    else outdated = true;
  }
  explain();
});
