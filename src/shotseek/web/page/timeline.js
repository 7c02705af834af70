// A video's length as a bar, with its cuts, some marked ranges and a playhead.

import { h } from "./dom.js";
import { clock, percent } from "./wording.js";

const MOST_CUTS = 300;

/** Each mark has `start`, `end` and a class, `kind`. */
export function timeline(element, { seconds, cuts = [], marks, label, signal }) {
  const head = h("i.head");
  const slider = h("input", {
    type: "range", min: 0, max: seconds, step: "any", ariaLabel: label,
    oninput: () => (element.currentTime = +slider.value),
  });
  function follow() {
    head.style.left = percent(element.currentTime / seconds);
    slider.value = element.currentTime;
    slider.ariaValueText = clock(element.currentTime);
  }
  for (const name of ["timeupdate", "seeking"]) element.addEventListener(name, follow, { signal });
  const span = ({ start, end }) => ({ left: percent(start / seconds), width: percent((end - start) / seconds) });
  const every = Math.ceil(cuts.length / MOST_CUTS);
  return h("div.timeline", {},
    marks.map((mark) => h(`i.${mark.kind}`, { style: span(mark) })),
    cuts.map((cut, number) => number % every === 0 && h("i.cut", { style: { left: percent(cut / seconds) } })),
    head, slider);
}
