// What one viewer of the match sees: the game's view, the buttons that a room's page adds to it, and the chat.

import { button, every, h, patch, words } from "/static/dom.js";
import { chatPanel } from "/static/pages/room/chat.js";
import { duration } from "/static/stopwatch.js";
import { recordOf, showTable } from "/static/table.js";
import { plainActionsOf } from "/static/views.js";

function standing(room) {
  const { seats, you, prompt, deadline, gone, phase, paused_by: pausedBy } = room.document;
  if (gone) return `out of the room: ${gone}`;
  if (seats[you]?.place) return `place ${seats[you].place}`;
  if (phase === "finished") return "finished";
  if (pausedBy !== null) return "paused";
  if (prompt === null) return null;
  return deadline === null ? "to act" : `to act, ${duration(Math.max(0, deadline - recordOf(room).now()))}`;
}

function tools(room, plainActions) {
  const { you, phase, policy, gone, paused_by: pausedBy } = room.document;
  if (you === null || phase !== "playing" || gone) return null;
  const togglePause = () => room.send("pause_game", { paused: pausedBy === null });
  return [
    plainActions.map((event) => button(words(event), () => room.act({ event }), { class: "slim" })),
    policy.pausable && [null, you].includes(pausedBy) && button(pausedBy === null ? "Pause" : "Resume", togglePause, { class: "slim" }),
  ];
}

export function addPane(parent, { room, game, view, signal }) {
  const { seats, you } = room.document;
  const name = you === null ? "Spectator" : `Seat ${you}: ${seats[you].name}`;
  const [heading, board, buttons] = [h("div", { class: "row spread" }), h("div", { class: "stack" }), h("div", { class: "row" })];
  const pane = h("section", { class: "panel pane", "aria-label": name }, heading, board, buttons, chatPanel(room, signal));

  function draw() {
    const tag = standing(room);
    pane.classList.toggle("acting", room.document.prompt !== null);
    patch(heading, h("h2", {}, name), tag && h("span", { class: "tag" }, tag));
    patch(buttons, tools(room, plainActionsOf(game, view)));
  }

  parent.append(pane);
  signal.addEventListener("abort", room.on("change", draw));
  every(0.5, signal, draw);
  draw();
  showTable(board, view.default, room, game, signal);
}
