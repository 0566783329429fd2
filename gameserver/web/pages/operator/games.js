// The operator's section that shows which games are loaded, and why others are not.

import { h, patch } from "../../dom.js";

export function games({ root, ask }) {
  const failure = ({ source, cause }) => h("li", { class: "long-word" }, h("b", {}, source), h("p", { class: "warning" }, cause));
  return {
    load: () => ask("games"),
    draw: ({ loaded, broken, left_out }) => patch(root,
      h("section", { class: "panel" }, h("h2", {}, "Loaded"), h("p", {}, loaded.join(", ") || "None")),
      left_out.length > 0 && h("section", { class: "panel" }, h("h2", {}, "Left out by --only"), h("p", {}, left_out.join(", ")),
        left_out.some((game) => loaded.includes(game)) && h("p", { class: "warning" }, "Some nodes have games that others leave out. Give all the same --only."),
        h("p", { class: "dim small" }, "Their stored rooms are under Set aside, and play on when their game is back.")),
      h("section", { class: "panel" }, h("h2", {}, "Failed to load"),
        broken.length ? h("ul", { class: "plain" }, broken.map(failure)) : h("p", { class: "dim" }, "None"))),
  };
}
