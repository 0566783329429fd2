// A game of chess in the browser: the board between the two clocks, and draw offers.

import { button, every, h, patch } from "/static/dom.js";
import { makeBoard } from "./view-board.js";
import { checkedKing, materialLead, readPosition } from "./view-position.js";

const LOW_SECONDS = 20;
const ENDINGS = {
  checkmate: "wins by checkmate",
  resignation: "wins by resignation",
  departure: "wins, since the other player has left",
  time: "wins on time",
  stalemate: "A draw by stalemate",
  insufficient_material: "A draw: neither side can mate",
  repetition: "A draw by repetition",
  fifty_moves: "A draw by the fifty-move rule",
  agreement: "A draw by agreement",
  time_against_insufficient_material: "A draw: a flag fell, but the other side cannot mate",
};

export const drawsAllActions = true;

function clockFace(seconds) {
  const whole = Math.ceil(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  if (hours >= 24) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  return hours ? `${hours} h ${minutes} min` : `${minutes}:${String(whole % 60).padStart(2, "0")}`;
}

export default function mount(root, table) {
  const drawBoard = makeBoard(table, update);
  let isTurnedRound = false;

  const colorOf = (seat) => (seat === table.view.white ? "white" : "black");

  function secondsOf(seat) {
    const deadline = table.document?.deadline ?? null;
    return seat === table.view.running && deadline !== null ? Math.max(0, deadline - table.now()) : table.view.clocks[seat];
  }

  function drawClocks() {
    for (const clock of root.querySelectorAll(".clock")) {
      const seconds = secondsOf(Number(clock.dataset.seat));
      clock.textContent = clockFace(seconds);
      clock.classList.toggle("low", seconds < LOW_SECONDS);
    }
  }

  function side(seat, position) {
    const lead = materialLead(position, colorOf(seat));
    return h("div", { class: "player" },
      h("span", { class: ["swatch", colorOf(seat)], role: "img", "aria-label": colorOf(seat) }),
      h("b", {}, table.names[seat]), lead > 0 && h("span", { class: "dim small" }, `+${lead}`),
      h("span", { class: ["clock", seat === table.view.running && "running"], "data-seat": seat }));
  }

  function status(position) {
    const { ending, last_move: move, draw_offer: offer } = table.view;
    if (ending) return `${table.names[ending.winner] ?? ""} ${ENDINGS[ending.reason]}.`;
    const news = [move && `Last move: ${move.slice(0, 2)} to ${move.slice(2, 4)}.`, checkedKing(position) && "Check!"];
    if (offer !== null) news.push(offer === table.seat ? "You have offered a draw." : `${table.names[offer]} offers a draw.`);
    return news.filter(Boolean).join(" ") || "White begins.";
  }

  function choices() {
    const { view, seat } = table;
    if (seat === null || table.document?.phase !== "playing") return null;
    const send = (event) => () => table.act({ event });
    const bothHaveMoved = !view.fen.endsWith(" 1");
    const giveUp = bothHaveMoved ? "Resign" : "Abort";
    return [
      view.draw_offer === 1 - seat
        ? [button("Accept the draw", send("accept_draw"), { class: "primary" }), button("Decline", send("decline_draw"))]
        : button("Offer a draw", send("offer_draw"), { disabled: !bothHaveMoved || view.has_offered[seat] }),
      button(giveUp, () => confirm(`${giveUp} the game?`) && table.act({ event: "resign" })),
    ];
  }

  function turnRound() {
    isTurnedRound = !isTurnedRound;
    update();
  }

  function update() {
    const position = readPosition(table.view.fen);
    const own = table.seat ?? table.view.white;
    const near = isTurnedRound ? 1 - own : own;
    patch(root, h("div", { class: "chess" },
      side(1 - near, position), drawBoard(position, colorOf(near) === "black"), side(near, position),
      h("p", { class: "dim", role: "status" }, status(position)),
      h("div", { class: "row" }, choices(), button("Flip", turnRound))));
    drawClocks();
  }

  every(0.2, table.signal, drawClocks);
  return update;
}
