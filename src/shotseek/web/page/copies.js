// Groups of copies, and one pair at a time played side by side.

import { json, overview, post, thumbnailOf } from "./api.js";
import { $, button, fill, h, notice, save } from "./dom.js";
import { attach } from "./playback.js";
import { timeline } from "./timeline.js";
import { clock, count, fileName, percent, sentence, size } from "./wording.js";

const PAGE = 20;
let visiting, comparing, shown, folder = "";

/** Both videos on one scale, shifted so that the matching ranges line up. */
function aligned(sides) {
  const before = Math.max(...sides.map(({ start }) => start));
  const total = before + Math.max(...sides.map(({ start, info }) => info.seconds - start));
  return sides.map(({ start, info }) => ({ marginLeft: percent((before - start) / total), width: percent(info.seconds / total) }));
}

async function compare(group, copy, place) {
  comparing?.abort();
  const { signal } = (comparing = new AbortController());
  const sides = [copy.a, copy.b].map((range) => ({ ...group.members.find(({ path }) => path === range.path), ...range }));
  const elements = sides.map((side, number) => h("video", { playsInline: true, muted: number > 0, poster: thumbnailOf(side) }));
  const [[a, b], [first, second]] = [sides, elements];
  const speed = (b.end - b.start) / (a.end - a.start) || 1;
  const follow = (from, to, time) => Math.abs(to.currentTime - time) > 0.2 && !to.seeking && (to.currentTime = time);
  const inB = () => Math.max(0, b.start + (first.currentTime - a.start) * speed);
  const toggle = button("Pause", () => {
    const playing = toggle.textContent === "Pause";
    toggle.textContent = playing ? "Play" : "Pause";
    for (const element of elements) playing ? element.pause() : element.play().catch(() => {});
  });
  const shapes = aligned(sides);
  const bars = sides.map((side, number) => h("div", { style: shapes[number] }, timeline(elements[number],
    { seconds: side.info.seconds, marks: [{ ...side, kind: "this" }], label: `Place in ${fileName(side.path)}`, signal })));
  const stages = elements.map((element) => h("div.stage", {}, element));
  fill(place, h("div.pair", {}, sides.map((side, number) => h("figure", {}, stages[number],
    h("figcaption", {}, `${fileName(side.path)}, ${clock(side.start, 1)} – ${clock(side.end, 1)}`)))), bars, h("div.row", {}, toggle));
  signal.addEventListener("abort", () => fill(place));
  place.scrollIntoView({ block: "nearest" });
  bars[1].oninput = () => (first.currentTime = Math.max(0, a.start + (second.currentTime - b.start) / speed));
  first.onseeked = first.ontimeupdate = () => second.readyState && follow(first, second, inB());
  first.addEventListener("timeupdate", () => {
    if (toggle.textContent !== "Pause" || (!first.ended && Math.abs(first.currentTime - a.end) > 0.2)) return;
    [first.currentTime, second.currentTime] = [a.start, b.start];
    for (const element of elements) element.play().catch(() => {});
  });
  await Promise.all(sides.map(async (side, number) => {
    const onfail = (error) => fill(stages[number], notice("It cannot be played", sentence(error.message)));
    const video = await json(`videos/${side.video}`, { signal }).catch(onfail);
    if (video && !signal.aborted) attach(elements[number], video, { start: side.start, side: 720, signal, onfail });
    elements[number].autoplay = true;
  }));
  second.defaultPlaybackRate = second.playbackRate = Math.min(4, Math.max(0.25, speed));
}

function card(group) {
  const place = h("div.compare");
  const spare = group.members.some((member) => member.covered_by);
  const keepers = new Set(group.members.map((member) => member.covered_by));
  const shapes = aligned(group.members);
  // Each file is compared with the best one that it matches.
  const rank = (path) => group.members.findIndex((member) => member.path === path);
  function pair({ path }, number) {
    const own = group.copies.flatMap((copy) => [copy, { a: copy.b, b: copy.a }]).filter(({ b }) => b.path === path);
    const [copy] = own.sort((one, other) => rank(one.a.path) - rank(other.a.path));
    if (!number || !copy) return h("span");
    const [a, b] = [copy.a, copy.b].map((side) => group.members[rank(side.path)]);
    return h("div.choices", {}, button("Compare", () => compare(group, copy, place),
      { symbol: "play", disabled: a.offline || b.offline, ariaLabel: `Compare ${fileName(path)} with ${fileName(copy.a.path)}` }),
    a.video !== b.video && button("Not a match", () => post("copies/not-a-match", { a: a.video, b: b.video }).then(() => look(false))));
  }
  return h("article.card", {},
    h("h2", {}, `${count(group.members.length, "file")} ${spare ? "with the same footage" : "that share some footage"}`),
    h("ul.members", {}, group.members.map((member, number) => h("li", {},
      h("img", { src: thumbnailOf(member), alt: "", loading: "lazy" }),
      h("div.title", { title: member.path },
        h("p", {}, h("span.name", {}, fileName(member.path)),
          h(member.covered_by ? "span.tag" : "span.tag.good", {}, member.covered_by ? "spare" : "keep"),
          member.offline && h("span.tag", {}, "offline")),
        h("p.muted", {}, `${member.info.width} × ${member.info.height}  ·  ${size(member.info.size)}  ·  ${member.path}`),
        member.compared_with && member.differences.length > 0 && !keepers.has(member.path)
          && h("p.differences", {}, `Beside ${fileName(member.compared_with)}, it ${member.differences.join("; ")}.`)),
      h("div.range", { role: "img", ariaLabel: `From ${clock(member.start)} to ${clock(member.end)}` },
        h("div.timeline", { style: shapes[number] }, h("i.this", { style: {
          left: percent(member.start / member.info.seconds), width: percent((member.end - member.start) / member.info.seconds),
        } }))),
      pair(member, number)))),
    place);
}

function list({ groups, outdated }) {
  const again = outdated && button("The library has changed: look again", () => look(true), { kind: ".primary" });
  const spares = groups.flatMap(({ members }) => members).filter((member) => member.covered_by && member.path.includes(folder) && !/[\0-\x1f]/.test(member.path));
  const narrow = h("input", { value: folder, placeholder: "Only in this folder", ariaLabel: "Only in this folder",
    onchange: () => ((folder = narrow.value.trim()), show(JSON.parse(shown))) });
  const listSpares = spares.length > 0 && button("List of spares", async () => {
    const now = (await json("copies")).groups.flatMap(({ members }) => members).filter((member) => member.covered_by);
    const paths = new Set(now.map(({ path }) => path).filter((path) => spares.some((spare) => spare.path === path)));
    save(new Blob([...paths].map((path) => `${path}\n`)), "spare files.txt");
  }, { symbol: "down" });
  groups = groups.filter(({ members }) => members.some(({ path }) => path.includes(folder)));
  if (!groups.length && !folder) return notice("No copies", "No two videos share footage. Look again after you add more.", again);
  const freed = groups.flatMap(({ members }) => members).reduce((sum, { frees }) => sum + frees, 0);
  let listed = PAGE;
  const more = button("Show more", () => {
    more.before(...groups.slice(listed, (listed += PAGE)).map(card));
    more.hidden = listed >= groups.length;
  }, { hidden: groups.length <= PAGE });
  const summary = `${count(groups.length, "group")}.${freed ? ` Deleting the spare files would free ${size(freed)}.` : ""}`;
  return [h("div.row", {}, h("h1", {}, "Copies", h("small", {}, summary)), narrow, listSpares, again), groups.slice(0, PAGE).map(card), more];
}

function show(answer) {
  shown = JSON.stringify(answer);
  fill($("copies"), list(answer));
}

async function look(refresh) {
  leaveCopies();
  const { signal } = (visiting = new AbortController());
  fill($("copies"), notice("Looking for copies…", "A large library takes some minutes. You can search meanwhile.", h("progress", { ariaLabel: "Looking" })));
  try {
    let answer = await json(`copies?refresh=${refresh}`, { signal });
    while (answer.working) {
      await new Promise((resolve) => setTimeout(resolve, 400));
      answer = await json("copies", { signal });
    }
    show(answer);
  } catch (error) {
    if (!signal.aborted) fill($("copies"), notice("Copies cannot be listed", sentence(error.message), button("Try again", () => look(true))));
  }
}

// The user may have come back from deleting files, so the advice is checked against the disk again.
async function check() {
  const { signal } = visiting ?? {};
  const answer = signal && shown && (await json("copies", { signal }).catch(() => null));
  if (answer?.groups && !signal.aborted && JSON.stringify(answer) !== shown) show(answer);
}
addEventListener("focus", check);
overview.addEventListener("change", ({ detail: before }) => {
  if (!visiting || overview.now.indexing.state === "working") return;
  if (before?.indexing.state === "working" && !$("copies").querySelector(".members")) look(true);
  else if (!$("copies").querySelector("video")) check();
});

export const showCopies = () => visiting || look(false);

export function leaveCopies() {
  visiting?.abort();
  comparing?.abort();
  visiting = shown = null;
}
