// The operator's section that tells every player something.

import { attempt, h, patch } from "../../dom.js";
import { lengthChoice, moment } from "./parts.js";

const LENGTHS = { "1 minute": 60, "10 minutes": 600, "1 hour": 3600, "1 day": 86_400, "7 days": 7 * 86_400 };

export function announcement({ root, ask, change, refresh }) {
  const text = h("input", { class: "grow", maxlength: 500, required: true, autocomplete: "off" });
  const length = lengthChoice(LENGTHS, "10 minutes");
  const current = h("section", { class: "panel" });
  const send = attempt(async () => {
    await ask("announcement", { text: text.value, seconds: length.read() });
    text.value = "";
    await refresh();
  });
  root.append(h("form", { class: "panel", onsubmit: send },
    h("div", { class: "row" }, h("label", { class: "grow wide" }, "Text", text), h("label", {}, "For", length.element), h("button", { class: "primary" }, "Announce")),
    h("p", { class: "dim small" }, "Every player is told now, and so is whoever comes within that time.")), current);

  function draw({ announcement: shown }) {
    patch(current, h("h2", {}, "Now showing"), shown ? [
      h("p", {}, h("bdi", {}, shown.text)),
      h("div", { class: "row" }, h("span", { class: "dim" }, `Until ${moment(shown.until)}`), change("Withdraw", "the announcement", "announcement/withdraw", {})),
    ] : h("p", { class: "dim" }, "Nothing"));
  }

  return { load: () => ask("announcement"), draw };
}
