// Hits that are ticked, over any number of searches, and their export.

import { download } from "./actions.js";
import { momentOf } from "./api.js";
import { $, button, h, iconButton, refill } from "./dom.js";
import { clock, fileName } from "./wording.js";

const chosen = new Map();

function exportAs(format) {
  const hits = [...chosen.values()].map(({ video, start, end, time, score, weak }) => ({ video, start, end, time, score, weak }));
  const body = JSON.stringify({ format, hits });
  return download("export", `hits.${format}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

function clear() {
  chosen.clear();
  for (const box of document.querySelectorAll(".tick")) box.checked = false;
  show();
}

function show() {
  $("selection").hidden = !chosen.size;
  refill($("selection"), h("strong", {}, `${chosen.size} selected`),
    ["csv", "edl"].map((format) => button(format.toUpperCase(), () => exportAs(format), { symbol: "down" })),
    iconButton("close", "Clear the selection", clear));
}

export const checkbox = (hit) => h("input.tick", {
  type: "checkbox",
  checked: chosen.has(momentOf(hit)),
  ariaLabel: `Select ${fileName(hit.path)} at ${clock(hit.start)}`,
  onchange({ target }) {
    if (target.checked) chosen.set(momentOf(hit), hit);
    else chosen.delete(momentOf(hit));
    show();
  },
});
