// What can be done with a hit.

import { current } from "./address.js";
import { momentOf, request } from "./api.js";
import { ask } from "./bar.js";
import { $, h, save, toast } from "./dom.js";
import { clock, fileName, sentence } from "./wording.js";

/** Each as its icon, its label and what it does. */
export function refinements(hit) {
  const moment = momentOf(hit);
  const others = (part) => current().getAll(part).filter((other) => other !== moment).slice(-11);
  const refine = (changes) => () => (ask(changes()), $("words").focus());
  const all = [
    ["more", "More like this", refine(() => ({ like: [...others("like"), moment], unlike: others("unlike") }))],
    ["moves", "Moves like this", refine(() => ({ moves: moment, clip: null, depth: null, stereo: null, like: null }))],
    ["less", "Less like this", refine(() => ({ unlike: [...others("unlike"), moment], like: others("like") }))],
  ];
  return Object.keys(hit.channels).length ? all : all.slice(0, 2);
}

export async function copyPlace(path, seconds) {
  const text = `${path} ${clock(seconds, 3)}`;
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else {
    // Browsers give no clipboard to a page that comes from another machine without TLS.
    const field = h("textarea", { value: text });
    document.activeElement.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
  }
  toast("Copied the path and the time");
}

export async function download(path, name, options) {
  try {
    save(await (await request(path, options)).blob(), name);
  } catch (error) {
    toast(sentence(error.message));
  }
}

export function downloadClip({ video, start, end }, path) {
  toast("Cutting the clip…");
  const name = `${fileName(path).replace(/\.\w+$/, "")} ${start.toFixed(1)}-${end.toFixed(1)}.mp4`;
  return download(`videos/${video}/clip?${new URLSearchParams({ start, end })}`, name);
}
