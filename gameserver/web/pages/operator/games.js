// The operator's section that shows which games are loaded, and why others are not.

import { h, patch } from "../../dom.js";

export function games({ root, ask }) {
  const failure = ({ source, cause }) => h("li", { class: "long-word" }, h("b", {}, source), h("p", { class: "warning" }, cause));
  return {
    load: () => ask("games"),
    draw: ({ loaded, broken }) => patch(root,
      h("section", { class: "panel" }, h("h2", {}, "Loaded"), h("p", {}, loaded.join(", ") || "None")),
      h("section", { class: "panel" }, h("h2", {}, "Failed to load"),
        broken.length ? h("ul", { class: "plain" }, broken.map(failure)) : h("p", { class: "dim" }, "None"))),
  };
}
