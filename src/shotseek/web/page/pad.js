// The sketch pad: a background, then objects, each drawn in one pose after another.

import { current, go, keep, kept } from "./address.js";
import { $, button, fill, h, iconButton, refill, save, toast } from "./dom.js";
import { blank, colourOf, erased, isBlank, paint, parse } from "./drawing.js";

const MOST_OBJECTS = 20;
const MOST_POSES = 60;
const canvas = h("canvas", { width: 960, height: 640, role: "img", ariaLabel: "Drawing surface" });
const [tools, layers, hint] = [h("div.row"), h("div.layers"), h("p.muted")];
const picker = h("input", { type: "file", accept: ".json", hidden: true, onchange: load });
const [past, future] = [[], []];
// `object` is -1 while the background is being drawn.
let [sketch, object, pose] = [blank(), -1, 0];
let shownKey, ownKey, erasing, pointer, asking, animation;

const layer = () => (object < 0 ? sketch.background : sketch.objects[object].poses[pose]);
const state = () => JSON.stringify([sketch, object, pose]);
const remember = () => ((future.length = 0), past.push(state()) > 200 && past.shift());

function draw() {
  const others = sketch.objects.map(({ poses }, number) => number !== object && [poses.at(-1), number, 0.35]);
  const ghost = object >= 0 && [sketch.objects[object].poses[pose - 1], object, 0.22];
  paint(canvas, [object >= 0 && [sketch.background, -1, 0.28], ...others, ghost, [layer(), object, 1]].filter(Boolean));
}

function play() {
  const frames = Math.max(...sketch.objects.map(({ poses }) => poses.length));
  let frame = 0;
  (function tick() {
    if (frame === 2 * frames) return draw();
    const share = (frame++ % frames) / frames;
    const shown = sketch.objects.map(({ poses }, number) => [poses[Math.floor(share * poses.length + 1e-9)], number, 1]);
    paint(canvas, [[sketch.background, -1, 0.6], ...shown]);
    clearTimeout(animation);
    animation = setTimeout(tick, 350);
  })();
}

function choose(...place) {
  [object, pose] = place;
  erasing = false;
  show();
}

function edit(change) {
  remember();
  change();
  publish();
}

function travel(from, to) {
  if (!from.length) return;
  to.push(state());
  [sketch, object, pose] = JSON.parse(from.pop());
  publish();
}
const [undo, redo] = [() => travel(past, future), () => travel(future, past)];

function dropPose() {
  const { poses } = sketch.objects[object];
  poses.splice(pose, 1);
  if (!poses.length) sketch.objects.splice(object--, 1);
  pose = 0;
}

function show() {
  clearTimeout(animation);
  draw();
  refill(tools,
    h("div.switch", {},
      iconButton("pen", "Draw", () => ((erasing = false), show()), { ariaPressed: !erasing }),
      iconButton("erase", "Erase", () => ((erasing = true), show()), { ariaPressed: !!erasing })),
    iconButton("undo", "Undo", undo, { disabled: !past.length }),
    iconButton("redo", "Redo", redo, { disabled: !future.length }),
    iconButton("play", "Play the animation", play, { disabled: !sketch.objects.some(({ poses }) => poses.length > 1) }),
    iconButton("trash", "Start again", () => edit(() => ([sketch, object, pose] = [blank(), -1, 0]))),
    h("span.gap"),
    iconButton("down", "Save the sketch", () => save(new Blob([JSON.stringify(sketch)]), "sketch.json"), { disabled: isBlank(sketch) }),
    iconButton("up", "Load a sketch", () => picker.click()),
    iconButton("close", "Close the sketch pad", () => go({ pad: null })));
  const addObject = () => edit(() => ([object, pose, erasing] = [sketch.objects.push({ poses: [[]] }) - 1, 0, false]));
  refill(layers,
    h("div.row", {},
      button("Background", () => choose(-1, 0), { ariaPressed: object < 0 }),
      button("Add an object", addObject, { symbol: "plus", disabled: sketch.objects.length >= MOST_OBJECTS }),
      object >= 0 && button("Delete this pose", () => edit(dropPose), { symbol: "trash" })),
    sketch.objects.map(({ poses }, number) => h("div.row", {},
      h("span", {}, h("i.dot", { style: { background: colourOf(number) } }), `Object ${number + 1}`),
      poses.map((_, place) => button(`${place + 1}`, () => choose(number, place),
        { ariaLabel: `Object ${number + 1}, pose ${place + 1}`, ariaPressed: number === object && place === pose })),
      button("Next pose", () => edit(() => ([object, pose, erasing] = [number, poses.push([]) - 1, false])),
        { symbol: "plus", disabled: !poses.at(-1).length || poses.length >= MOST_POSES }))));
  hint.textContent = object < 0 ? "Draw what stays still: a horizon, a road, a door. Then add an object that moves."
    : pose ? "Draw it again, a moment later. The ghost is where it was." : "Draw the object where it starts, then its next pose.";
}

function publish() {
  show();
  clearTimeout(asking);
  asking = setTimeout(() => {
    // One drawing is one step of the history. Each state is stored, since its address may have been copied.
    const replace = !!ownKey && ownKey === current().get("sketch");
    const file = new File([JSON.stringify(sketch)], "sketch.json", { type: "text/plain" });
    shownKey = ownKey = isBlank(sketch) ? null : keep(file);
    go({ sketch: ownKey }, { replace });
  }, 120);
}

async function load() {
  const [file] = picker.files;
  try {
    const loaded = parse(await file.text());
    edit(() => ([sketch, object, pose] = [loaded, loaded.objects.length - 1, 0]));
  } catch {
    toast(`${file.name} is not a sketch that shotseek saved`);
  }
  picker.value = "";
}

function mark(event) {
  const box = canvas.getBoundingClientRect();
  const point = [(event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height]
    .map((share) => +Math.min(1, Math.max(0, share)).toFixed(4));
  if (erasing) layer().splice(0, Infinity, ...erased(layer(), point));
  else layer().at(-1)?.push(point);
  draw();
}

canvas.onpointerdown = (event) => {
  if (event.button || pointer !== undefined) return;
  canvas.setPointerCapture((pointer = event.pointerId));
  clearTimeout(animation);
  remember();
  if (!erasing) layer().push([]);
  mark(event);
};
canvas.onpointermove = (event) => event.pointerId === pointer && mark(event);
canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (event.pointerId !== pointer) return;
  pointer = undefined;
  publish();
};
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey) || !$("pad").offsetParent || $("player").open) return;
  if (!event.target.matches("input")) (event.shiftKey ? redo : undo)();
});
fill($("pad"), tools, canvas, layers, hint, picker);

export async function showPad() {
  const key = current().get("sketch");
  $("pad").hidden = !current().has("pad");
  if (key === shownKey) return;
  shownKey = key;
  const loaded = await Promise.resolve(key && kept(key)).then(async (file) => parse(await file.text())).catch(blank);
  if (key !== shownKey) return;
  [sketch, object, pose, ownKey, past.length] = [loaded, loaded.objects.length - 1, 0, null, 0];
  show();
}
