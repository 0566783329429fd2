// The first page's list of the player's rooms, with those that wait for them first.

import { button, h, patch } from "../dom.js";
import { leave, ownRooms, waitsForYou } from "../own-rooms.js";
import { polledSeats, pollSeats, seatPoll } from "../seat-poll.js";
import { session } from "../session.js";

const PHASES = { playing: "In play", lobby: "In the lobby", finished: "Finished" };

const urgency = ({ your_turn: yourTurn, phase }) => (yourTurn ? -1 : Object.keys(PHASES).indexOf(phase));

export async function roomList(games, signal) {
  const panel = h("section", { class: "panel", "aria-label": "Your rooms", hidden: true });
  const entered = (code) => session.client?.rooms.get(code);

  function row({ room: code, game, phase, your_turn: yourTurn }) {
    const title = games.get(game)?.title ?? game;
    const giveUp = async () => {
      if (phase === "playing" && !confirm(`Give up your seat in room ${code}?`)) return;
      await leave(code);
      await pollSeats();
    };
    return h("li", { class: ["row own-room", yourTurn && "waiting"], "data-key": code },
      h("a", { class: "row grow", href: `/r/${code}` }, h("b", {}, title), h("span", { class: "code" }, code),
        h("span", { class: ["tag", yourTurn && "urgent"] }, yourTurn ? "Your turn" : PHASES[phase])),
      button("Leave", giveUp, { class: "slim", "data-key": `leave ${code}`, "aria-label": `Leave room ${code}` }));
  }

  function draw() {
    const current = polledSeats().map((seat) => {
      const room = entered(seat.room);
      return room ? { ...seat, phase: room.document.phase, your_turn: waitsForYou(room) } : seat;
    });
    current.sort((one, other) => urgency(one) - urgency(other) || one.room.localeCompare(other.room));
    panel.hidden = !current.length;
    patch(panel, h("h2", {}, "Your rooms"), h("ul", { class: "own-rooms" }, current.map(row)));
  }

  for (const source of [ownRooms, seatPoll]) source.addEventListener("change", draw, { signal });
  await pollSeats();
  return panel;
}
