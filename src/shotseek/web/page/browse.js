// Look round an unknown archive, by its folders and its topics.

import { visit } from "./address.js";
import { json, thumbnailOf } from "./api.js";
import { $, button, card, fill, h, notice } from "./dom.js";
import { count, fileName, sentence } from "./wording.js";

async function folders(within) {
  const found = await json(`tree${within ? `?${new URLSearchParams({ in: within })}` : ""}`);
  return h("ul.tree", {}, found.map(([path, videos]) => {
    const branch = h("details", {}, h("summary", {}, within ? fileName(path) : path, " ", h("span.muted", {}, count(videos, "video"))));
    branch.addEventListener("toggle", async () => branch.append(await folders(path)), { once: true });
    return h("li", {}, branch, button("Show", () => visit(`/?${new URLSearchParams({ in: path })}`), { ariaLabel: `Show ${path}` }));
  }));
}

const topic = ({ name, share, example }) => h("li.tile", {},
  h("button.frame", { type: "button", ariaLabel: `Search for ${name}`, onclick: () => visit(`/?${new URLSearchParams({ text: name })}`) },
    h("img", { src: thumbnailOf(example), alt: "" }), h("span.badge", {}, `${Math.max(1, Math.round(100 * share))}%`)),
  h("p", {}, name));

export async function showBrowse() {
  try {
    const [tree, topics] = await Promise.all([folders(), json("topics")]);
    fill($("browse"), h("h1", {}, "Browse"), card("Folders", null, tree), card("Topics", null, h("ul.tiles", {}, topics.map(topic))));
  } catch (error) {
    fill($("browse"), notice("Nothing to browse", error.status === 409 ? "No video has been indexed yet." : sentence(error.message)));
  }
}
