// The operator's section that opens a room with given players in its seats.

import { attempt, h, redraw } from "../../dom.js";
import { field } from "../sign-in.js";
import { gameSelect, playerNaming, readJson } from "./back-end-fields.js";

const newKey = () => `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;

export function openRoom({ root, ask }) {
  const [game, naming] = [gameSelect(ask), playerNaming()];
  const players = h("textarea", { required: true, rows: 4, spellcheck: "false" });
  const options = h("input", { placeholder: "{}", spellcheck: "false" });
  const wait = h("input", { type: "number", required: true, min: 0, max: 540, value: 60 });
  const outcome = h("p", { role: "status" });
  // The key lasts until the form changes, so a request whose answer was lost can be sent again.
  let key = newKey();

  async function open() {
    redraw(outcome);
    const seats = players.value.split("\n").map((line) => line.trim()).filter(Boolean).map(naming.read);
    const chosen = readJson("The options", options.value.trim() || "{}");
    const { room, opened } = await ask("rooms", { game: game.value, seats, options: chosen, wait_seconds: wait.valueAsNumber, key });
    redraw(outcome, "Room ", h("a", { class: "code", href: `/w/${room}`, target: "_blank" }, room),
      opened ? " is open." : " was opened from this form. Change the form to open another.");
  }

  root.append(h("form", { class: "panel stack", onsubmit: attempt(open), oninput: () => (key = newKey()) },
    h("h2", {}, "Open a room"), h("div", { class: "row" }, field("Game", game), naming.element),
    field("Players, one to a line, in seat order", players), field("Options, as JSON", options),
    field("Seconds to wait for the players", wait),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Open the room")), outcome));
}
