// The panel in which a player hides another's lines, or reports them to the operator.

import { attempt, button, h, keep, patch } from "../../dom.js";
import { call, session } from "../../session.js";

export function reportPanel(room, hidden, signal) {
  const who = h("select", { class: "grow", onchange: () => draw() });
  const reason = h("input", { maxlength: 500, autocomplete: "off" });
  const form = h("form", { class: "stack", onsubmit: attempt(report) });
  const details = h("details", { ontoggle: () => draw() }, h("summary", {}, "Hide or report a player"), form);
  const panel = h("section", { class: "panel", id: "report" }, details);
  // A name stays listed once its player has left, and keeps its place, so that the choice never changes by itself.
  const names = new Set(hidden.names);
  const ownNames = new Set();
  const reported = new Set();

  async function report() {
    const name = who.value;
    if (reported.has(name)) return;
    await call("/api/reports", { token: session.token, body: { room: room.code, name, reason: reason.value } });
    reported.add(name);
    reason.value = "";
    draw();
  }

  function draw() {
    const { seats, chat, you, gone } = room.document;
    for (const { seat, name, holder, gone: left } of seats) {
      if (seat === you) ownNames.add(name);
      else if (holder === "player" || left) names.add(name);
    }
    for (const { name } of chat) if (name !== null) names.add(name);
    const others = [...names].filter((name) => !ownNames.has(name));
    panel.hidden = !others.length || gone === "banned";
    if (!details.open) return;
    patch(who, others.map((name) => h("option", { value: name, "data-key": name }, name)));
    const name = who.value;
    patch(form,
      h("label", {}, "Who", keep(who)),
      button(hidden.has(name) ? "Show their lines" : "Hide their lines", () => hidden.set(name, !hidden.has(name)), { "data-key": "hide" }),
      h("label", { class: "stacked" }, "What happened", keep(reason)),
      h("button", { "data-key": "report" }, "Report"),
      h("p", { class: "dim small", role: "status" }, reported.has(name)
        ? `You have reported ${name}.`
        : "The operator gets the chat that you have heard. The player is not told."));
  }

  signal.addEventListener("abort", room.on("change", (change) => (change.seats || change.gone) && draw()));
  hidden.addEventListener("change", draw);
  draw();
  return panel;
}
