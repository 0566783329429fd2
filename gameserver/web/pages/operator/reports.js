// The operator's section with players' reports, each with the chat that its reporter had heard.

import { attempt, button, h, patch } from "../../dom.js";
import { accountButton, moment, pager } from "./parts.js";

/** `wanted` is the id of an account whose reports are to be shown. */
export function reports({ root, ask, refresh, show, wanted }) {
  const lists = { ...(wanted && { [`account=${wanted}`]: `About #${wanted}` }), "state=open": "Open", "state=closed": "Closed" };
  const pages = pager(refresh);
  const which = h("select", { onchange: attempt(() => pages.reset() && refresh()) },
    Object.entries(lists).map(([value, title]) => h("option", { value }, title)));
  const list = h("div", { class: "stack" });
  root.append(h("section", { class: "panel" }, h("label", {}, "Show", which), list));

  async function close(report) {
    const note = prompt(`Close report ${report}? You can add a note, which only operators see.`, "");
    if (note === null) return;
    await ask("reports/close", { report, note });
    await refresh();
  }

  const line = (reported) => ({ account, name, text, private: isPrivate }) => h("p", { class: account !== reported && "dim" },
    h("b", { class: account === reported && "warning" }, h("bdi", {}, name), isPrivate && " (to some)", ": "), h("bdi", {}, text));

  const entry = ({ id, reason, chat, state, note, ...report }) => h("li", { class: "entry", "data-key": id },
    h("div", { class: "row" }, accountButton(show, report.reported, report.reported_name), "was reported by", accountButton(show, report.reporter, report.reporter_name)),
    h("p", { class: "dim small" }, `Report ${id}, ${moment(report.made_at)}, in ${report.game} room ${report.room}`),
    reason !== "" && h("p", {}, h("bdi", {}, reason)),
    chat.length ? h("div", { class: "plain log evidence", role: "group", tabindex: 0, "aria-label": `The chat of report ${id}` }, chat.map(line(report.reported)))
      : h("p", { class: "dim" }, "No player had said anything."),
    state === "open" ? h("div", { class: "row" }, button("Close", () => close(id), { class: "slim", "data-key": `close ${id}`, "aria-label": `Close report ${id}` }))
      : h("p", { class: "dim" }, "Closed", note && [": ", h("bdi", {}, note)]));

  function draw({ reports: found, more }) {
    patch(list, found.length ? h("ul", { class: "plain" }, found.map(entry)) : h("p", { class: "dim" }, "There are none."), pages.buttons(found, more));
  }

  return { load: () => ask(`reports?${which.value}&${pages.query()}`), draw };
}
