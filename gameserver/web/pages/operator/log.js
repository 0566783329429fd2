// The operator's section that shows what operators have changed, or have tried to.

import { h, patch } from "../../dom.js";
import { accountButton, moment, pager } from "./parts.js";

export function log({ root, ask, refresh, show }) {
  const pages = pager(refresh);
  const list = h("section", { class: "panel" });
  root.append(list);

  const detail = ([name, value]) => (name === "account" && Number.isInteger(value) ? accountButton(show, value)
    : h("span", {}, h("span", { class: "dim" }, h("bdi", {}, name), " "), h("bdi", {}, JSON.stringify(value))));

  const entry = ({ id, made_at: madeAt, address, action, details, outcome }) => h("li", { class: "entry", "data-key": id },
    h("div", { class: "row" }, h("b", {}, action.replace("POST /api/operator/", "")),
      h("span", { class: ["tag", outcome === "done" ? "good" : "warn"] }, outcome ?? "outcome unknown"),
      h("span", { class: "dim small" }, `${moment(madeAt)}, from ${address}`)),
    h("div", { class: "row" }, Object.entries(details).filter(([, value]) => value !== null && value !== "").map(detail)));

  function draw({ actions, more }) {
    patch(list, actions.length ? h("ul", { class: "plain" }, actions.map(entry)) : h("p", { class: "dim" }, "No operator has changed anything yet."),
      pages.buttons(actions, more));
  }

  return { load: () => ask(`log?${pages.query()}`), draw };
}
