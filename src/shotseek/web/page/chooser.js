// Choose a folder of the server's machine, and what to index in it.

import { json, overview } from "./api.js";
import { $, button, fill, h, iconButton, toast } from "./dom.js";
import { count, duration, fileName, sentence } from "./wording.js";

const KINDS = { semantic: "Pictures and subtitles", speech: "Speech", screen: "Text on screen" };
const dialog = $("chooser");

export const choose = (action, path, channels) =>
  overview.refresh("folders", { action, path, channels }).catch((error) => toast(sentence(error.message)));

async function confirmFolder(path) {
  const times = Object.fromEntries(Object.keys(KINDS).map((name) => [name, h("span.muted")]));
  const summary = h("p.muted", { role: "status" }, "Looking at the folder…");
  function onsubmit(event) {
    event.preventDefault();
    choose("add", path, new FormData(event.target).getAll("channel"));
    dialog.close();
  }
  fill(dialog, h("form", { onsubmit }, h("h2", {}, `Index ${fileName(path)}`), summary,
    Object.entries(KINDS).map(([value, label], place) =>
      h("label.row", {}, h("input", { type: "checkbox", name: "channel", value, checked: !place, disabled: !place }), label, times[value])),
    h("div.row", {}, h("button.primary", {}, "Start"), button("Back", () => openChooser(path)))));
  dialog.querySelector(".primary").focus();
  const found = await json(`folders/estimate?${new URLSearchParams({ path })}`).catch(() => null);
  fill(summary, found && `${count(found.videos, "video")}${found.videos ? `, about ${duration(found.seconds)}` : ""}. Nothing in it is ever changed.`);
  for (const name in times) fill(times[name], found?.videos > 0 && `about ${duration(found.channels[name] ?? 0)}`);
}

/** With `action`, the chosen folder is excluded and not added. */
export async function openChooser(path = "~", action = "add") {
  const here = await json(`folders?${new URLSearchParams({ path })}`).catch((error) => toast(sentence(error.message)));
  if (!here) return;
  const typed = h("input", { value: here.path, ariaLabel: "Folder" });
  const take = () => (action === "add" ? confirmFolder(typed.value) : (choose(action, typed.value), dialog.close()));
  fill(dialog, h("div.row", {}, h("h2", {}, action === "add" ? "Choose a folder" : "Exclude a folder"), iconButton("close", "Close", () => dialog.close())),
    h("form.row", { onsubmit: (event) => (event.preventDefault(), openChooser(typed.value, action)) },
      iconButton("up", "The folder above", () => openChooser(here.parent, action), { disabled: !here.parent }), typed),
    h("ul.picks", {}, here.folders.map((one) => h("li", {}, button(fileName(one), () => openChooser(one, action), { symbol: "folder" })))),
    button("Use this folder", take, { kind: ".primary" }));
  if (!dialog.open) dialog.showModal();
  typed.focus();
}
