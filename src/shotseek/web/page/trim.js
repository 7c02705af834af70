// In the player: shuttle with J, K and L, set in and out points with I and O, and draw a box to search by.

import { keep } from "./address.js";
import { ask } from "./bar.js";
import { button, fill, h, toast } from "./dom.js";
import { changeBin, isChosen, selection } from "./selection.js";
import { outline } from "./tile.js";
import { clock } from "./wording.js";

const BACK_SECONDS = 2;

/** Its controls, and what each key does. */
export function trimmer(element, hit) {
  let kept = { ...hit };
  const marks = { start: hit.start, end: hit.end };
  const shown = h("span.time", { role: "status" });
  const show = () => fill(shown, `In ${clock(marks.start, 2)}, out ${clock(marks.end, 2)}`);
  async function store() {
    if (marks.start >= marks.end) return;
    await (isChosen(kept) ? changeBin("change", [kept], marks) : changeBin("add", [{ ...kept, ...marks }]));
    kept = { ...kept, ...marks };
    toast(`Kept in ${selection.name}`);
  }
  function mark(side) {
    marks[side] = +element.currentTime.toFixed(3);
    if (marks.start >= marks.end) Object.assign(marks, side === "start" ? { end: element.duration } : { start: 0 });
    show();
    if (isChosen(kept)) store();
  }
  show();
  return {
    controls: h("div.row", {}, button("In", () => mark("start"), { title: "I" }), button("Out", () => mark("end"), { title: "O" }), shown,
      button("Keep in the bin", store, { symbol: "plus" })),
    keys: {
      j: () => (element.currentTime = Math.max(0, element.currentTime - BACK_SECONDS)),
      k: () => ((element.playbackRate = 1), element.pause()),
      l: () => ((element.playbackRate = element.paused ? 1 : Math.min(8, 2 * element.playbackRate)), element.play().catch(() => {})),
      i: () => mark("start"),
      o: () => mark("end"),
    },
    marks,
  };
}

/** A drag, or the arrow keys and Enter, choose a part of the frame. */
export function drawBox(element, stage) {
  element.pause();
  const canvas = h("canvas", { width: element.videoWidth, height: element.videoHeight });
  if (!canvas.width) return toast("There is no picture yet");
  canvas.getContext("2d").drawImage(element, 0, 0);
  const scale = Math.min(element.clientWidth / canvas.width, element.clientHeight / canvas.height);
  const label = "Drag a box. Or move it with the arrow keys, size it with Shift, and press Enter";
  const cover = h("div.cover", { tabIndex: 0, role: "application", ariaLabel: label, style: { width: `${canvas.width * scale}px`, height: `${canvas.height * scale}px` } });
  let [box, from] = [[0.35, 0.35, 0.3, 0.3]];
  const within = (value, most = 1) => Math.min(most, Math.max(0, value));
  function point({ clientX, clientY }) {
    const { x, y, width, height } = cover.getBoundingClientRect();
    return [within((clientX - x) / width), within((clientY - y) / height)];
  }
  const search = () => canvas.toBlob((blob) => ask({
    image: keep(new File([blob], "frame.png", { type: "image/png" })), box: box.map((value) => (Math.floor(value * 1000) / 1000)).join(), clip: null, text: null,
  }));
  cover.onpointerdown = (event) => ((from = point(event)), cover.setPointerCapture(event.pointerId));
  cover.onpointermove = (event) => {
    const to = point(event);
    if (from) fill(cover, outline((box = [...to.map((value, n) => Math.min(value, from[n])), ...to.map((value, n) => Math.abs(value - from[n]))])));
  };
  cover.onpointerup = () => (box[2] > 0.02 && box[3] > 0.02 ? search() : (from = null));
  cover.onkeydown = (event) => {
    const [axis, step] = { ArrowLeft: [0, -0.02], ArrowRight: [0, 0.02], ArrowUp: [1, -0.02], ArrowDown: [1, 0.02] }[event.key] ?? [];
    if (event.key === "Enter") search();
    if (!step) return;
    event.stopPropagation();
    if (event.shiftKey) box[axis + 2] = Math.max(0.04, within(box[axis + 2] + step, 1 - box[axis]));
    else box[axis] = within(box[axis] + step, 1 - box[axis + 2]);
    fill(cover, outline(box));
  };
  stage.append(fill(cover, outline(box)));
  cover.focus();
  toast(label);
}
