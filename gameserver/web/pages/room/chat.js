// A room's chat.

import { attempt, h, patch } from "../../dom.js";
import { isSeated } from "../../own-rooms.js";

// Within this many pixels of the end, the log follows new lines. Further up, somebody is reading.
const FOLLOW_PIXELS = 24;

export function chatPanel(room, signal, hiddenPlayers = null) {
  const log = h("div", { class: "plain log", role: "log", tabindex: 0, "aria-label": "Chat" });
  const input = h("input", { class: "grow", maxlength: 240, required: true, "aria-label": "Message", autocomplete: "off" });
  const send = attempt(async () => {
    const text = input.value;
    await room.chat(text);
    if (input.value === text) input.value = "";
  });
  const form = h("form", { class: "row", onsubmit: send }, input, h("button", {}, "Send"));
  const panel = h("section", { class: "panel" }, h("h2", { class: "caption" }, "Chat"), log, form);

  // With a key, a line keeps its node as older ones go, so a screen reader reads out only the new one.
  const line = ({ name, text }) => h("p", { class: name === null && "dim", "data-key": JSON.stringify([name, text]) },
    name !== null && h("b", {}, h("bdi", {}, name), ": "), text);

  function draw() {
    const lines = room.document.chat.filter(({ name }) => !hiddenPlayers?.has(name));
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOW_PIXELS;
    patch(log, lines.map(line));
    form.hidden = !isSeated(room);
    log.hidden = !lines.length;
    panel.hidden = form.hidden && log.hidden;
    if (follows) requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  }

  signal.addEventListener("abort", room.on("chat", draw));
  signal.addEventListener("abort", room.on("change", (change) => (change.whole || change.gone) && draw()));
  hiddenPlayers?.addEventListener("change", draw);
  draw();
  return panel;
}
