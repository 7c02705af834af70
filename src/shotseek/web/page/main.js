// Show whatever the address names, and keep in touch with the server.

import { current, go, visit } from "./address.js";
import { overview } from "./api.js";
import { showQuery } from "./bar.js";
import { showBins } from "./bins.js";
import { showBrowse } from "./browse.js";
import { leaveCopies, showCopies } from "./copies.js";
import { $, toast } from "./dom.js";
import { showLibrary } from "./library.js";
import { showPad } from "./pad.js";
import { showPlayer } from "./player.js";
import { showResults } from "./results.js";
import { stopPreview } from "./tile.js";
import { sentence } from "./wording.js";

const VIEWS = { search: showResults, browse: showBrowse, bins: showBins, copies: showCopies, library: showLibrary };
const links = document.querySelectorAll("header a");

function show() {
  const view = Object.keys(VIEWS).find((name) => name === current().get("view")) ?? "search";
  for (const name in VIEWS) $(name).hidden = name !== view;
  for (const link of links) link.ariaCurrent = link.dataset.view === view ? "page" : null;
  if (view !== "copies") leaveCopies();
  if (view !== "search") stopPreview();
  VIEWS[view]();
  showQuery();
  showPad();
  showPlayer();
}

async function poll() {
  if (!document.hidden) await overview.refresh().catch((error) => toast(sentence(error.message)));
  setTimeout(poll, overview.now?.indexing.state === "working" ? 700 : 2500);
}

for (const link of links) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { view } = link.dataset;
    if (view) go({ view: view === "search" ? null : view });
    else visit("/");
  };
}
addEventListener("popstate", show);
// Which channels a search by movement asks depends on which are built.
if (current().has("moves")) await overview.refresh().catch(() => {});
show();
poll();
