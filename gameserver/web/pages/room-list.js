// The first page's list of the player's rooms, with those that wait for them first.

import { button, every, h, patch } from "../dom.js";
import { heldSeats, leave, ownRooms, waitsForYou } from "../own-rooms.js";
import { session } from "../session.js";
import { noteTurnElsewhere } from "../title.js";

// The tab hears nothing of rooms that it has not entered, so it asks this often.
const REFRESH_SECONDS = 10;
const PHASES = { playing: "In play", lobby: "In the lobby", finished: "Finished" };

const urgency = ({ your_turn: yourTurn, phase }) => (yourTurn ? -1 : Object.keys(PHASES).indexOf(phase));

export async function roomList(games, signal) {
  const panel = h("section", { class: "panel", "aria-label": "Your rooms", hidden: true });
  const entered = (code) => session.client?.rooms.get(code);
  let seats = [];

  function row({ room: code, game, phase, your_turn: yourTurn }) {
    const title = games.get(game)?.title ?? game;
    const giveUp = async () => {
      if (phase === "playing" && !confirm(`Give up your seat in room ${code}?`)) return;
      await leave(code);
      await refresh();
    };
    return h("li", { class: ["row own-room", yourTurn && "waiting"], "data-key": code },
      h("a", { class: "row grow", href: `/r/${code}` }, h("b", {}, title), h("span", { class: "code" }, code),
        h("span", { class: ["tag", yourTurn && "urgent"] }, yourTurn ? "Your turn" : PHASES[phase])),
      button("Leave", giveUp, { class: "slim", "data-key": `leave ${code}`, "aria-label": `Leave room ${code}` }));
  }

  function draw() {
    const current = seats.map((seat) => {
      const room = entered(seat.room);
      return room ? { ...seat, phase: room.document.phase, your_turn: waitsForYou(room) } : seat;
    });
    current.sort((one, other) => urgency(one) - urgency(other) || one.room.localeCompare(other.room));
    panel.hidden = !current.length;
    patch(panel, h("h2", {}, "Your rooms"), h("ul", { class: "own-rooms" }, current.map(row)));
    noteTurnElsewhere(seats.some((seat) => seat.your_turn && !entered(seat.room)));
  }

  async function refresh() {
    // The banner tells of a lost connection, and the list stays as it was.
    seats = await heldSeats().catch((refusal) => (refusal.code === "offline" ? seats : []));
    if (!signal.aborted) draw();
  }

  let enteredCount = session.client?.rooms.size;
  ownRooms.addEventListener("change", () => {
    const before = enteredCount;
    enteredCount = session.client?.rooms.size;
    if (enteredCount === before) draw();
    else refresh();
  }, { signal });
  signal.addEventListener("abort", () => noteTurnElsewhere(false));
  every(REFRESH_SECONDS, signal, refresh);
  await refresh();
  return panel;
}
