// The operator's section for the webhooks that are owed or given up.

import { h, patch } from "../../dom.js";
import { moment } from "./parts.js";

export function webhooks({ root, ask, change }) {
  const webhook = ({ id, type, made_at, attempts, failure, due_at }, enabled) => h("li", { class: "panel long-word", "data-key": id },
    h("div", { class: "row" }, h("b", { class: "grow" }, type),
      enabled && change("Send again", id, "webhooks/resend", { id }, { asks: false })),
    h("p", { class: "small" }, id),
    h("p", { class: "dim small" }, `Made: ${moment(made_at)}. Attempts: ${attempts}.`, due_at !== null && ` Next: ${moment(due_at)}.`),
    failure && h("p", { class: "warning small" }, `The receiver: ${failure}.`));

  const list = (title, count, oldest, enabled) => h("section", { class: "panel stack", "aria-label": title },
    h("h2", {}, `${title}: ${count}`),
    count > oldest.length && h("p", { class: "dim small" }, `These are the oldest ${oldest.length}.`),
    count > 0 && h("ul", { class: "plain" }, oldest.map((each) => webhook(each, enabled))));

  return {
    load: () => ask("webhooks"),
    draw: ({ enabled, owed_count, given_up_count, owed, given_up }) => patch(root,
      h("div", { class: "row" }, !enabled ? h("p", { class: "dim" }, "Webhooks are off. --webhook-url and --webhook-secret turn them on.")
        : owed_count + given_up_count > 0 ? change("Send all again", "now", "webhooks/resend", {})
          : h("p", { class: "dim" }, "Every webhook has been delivered.")),
      list("Owed", owed_count, owed, enabled), list("Given up", given_up_count, given_up, enabled)),
  };
}
