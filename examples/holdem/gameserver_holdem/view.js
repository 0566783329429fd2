// The table in the browser. You sit at the bottom, and the others clockwise from you.

import { h, patch } from "/static/dom.js";
import { call, session } from "/static/session.js";
import { makeBetting } from "./view-betting.js";
import { emptyPlace, faceDown, faceUp } from "./view-cards.js";

// The places that are used, by the number of players. view.css numbers them clockwise from the bottom.
const PLACES = [[], [0], [0, 3], [0, 2, 4], [0, 2, 3, 4], [0, 1, 2, 4, 5], [0, 1, 2, 3, 4, 5]];

// Bots sit only at a table whose chips are free.
export const botOptions = { buy_in: 0 };

export default function mount(root, table) {
  const drawBetting = makeBetting(table, update);
  let gold = null;
  if (table.you !== null && table.document?.options.buy_in) showGold().catch(() => {});

  async function showGold() {
    ({ gold } = await call("/holdem/balance", { token: session.token }));
    if (!table.signal.aborted) update();
  }

  function drawSeat({ seat, chips, bet, in_hand: inHand }, place, ended) {
    const { view, names } = table;
    const shown = ended?.shown.find((hand) => hand.seat === seat);
    const hasWon = ended?.pots.some(({ seats }) => seats.includes(seat));
    const known = shown?.cards ?? (seat === view.you ? view.cards : []);
    const isOut = !inHand && view.pot > 0;
    const note = shown?.category.replaceAll("_", " ") ?? (isOut ? "out" : inHand && !chips && "all in");
    const isActing = table.document ? table.document.to_act.includes(seat) : view.current_turn === names[seat];
    return h("li", { class: ["player", `place-${place}`, isActing && "acting", hasWon && "winner", isOut && "out"], "data-key": `seat ${seat}` },
      h("div", { class: "cards" }, known.length ? known.map(faceUp) : inHand && [faceDown(), faceDown()]),
      h("div", { class: "plate" }, h("b", { title: names[seat] }, names[seat]), h("span", {}, `${chips} chips`)),
      h("div", { class: "marks" },
        seat === view.button && h("span", { class: "dealer", role: "img", "aria-label": "The dealer's button" }, "D"),
        bet > 0 && h("span", { class: "bet" }, `Bet ${bet}`), note && h("span", {}, note)));
  }

  function outcome({ pots, shown }) {
    const lines = pots.map(({ chips, seats }) => {
      const category = shown.find(({ seat }) => seat === seats[0])?.category.replaceAll("_", " ");
      const winners = seats.map((seat) => table.names[seat]).join(" and ");
      return `${winners} ${seats.length > 1 ? "share" : "wins"} ${chips}${category ? ` (${category})` : ""}.`;
    });
    return lines.join(" ");
  }

  function status() {
    const { view } = table;
    const own = view.seats.find(({ seat }) => seat === view.you);
    if (own && !own.chips && !own.in_hand && table.document?.options.buy_in) return "You have no chips left. To buy in again, leave and join again.";
    if (!view.pot && view.seats.length < 2) return "The table waits for another player.";
    if (!view.hand_number) return "The first hand is about to be dealt.";
    if (own && view.pot && !view.cards.length) return "You are dealt in from the next hand.";
    return view.last_hand ? `Last hand: ${outcome(view.last_hand)}` : "";
  }

  function update() {
    const { view } = table;
    // Between two hands the cards of the last stay on the table.
    const ended = view.pot ? null : view.last_hand;
    const board = ended?.board ?? view.board;
    const first = Math.max(0, view.seats.findIndex(({ seat }) => seat === view.you));
    const seats = [...view.seats.slice(first), ...view.seats.slice(0, first)];
    patch(root, h("div", { class: "holdem stack" },
      h("div", { class: "felt" },
        h("ul", { "aria-label": "The players" }, seats.map((seat, index) => drawSeat(seat, PLACES[seats.length][index], ended))),
        h("div", { class: "middle" },
          h("div", { class: "cards", role: "group", "aria-label": "The board" }, [0, 1, 2, 3, 4].map((index) => (board[index] ? faceUp(board[index]) : emptyPlace()))),
          h("b", {}, ended ? outcome(ended) : `Pot ${view.pot}`))),
      drawBetting(),
      h("p", { class: "dim small" }, `Hand ${view.hand_number} · blinds ${Math.floor(view.big_blind / 2)} and ${view.big_blind}`),
      gold !== null && h("p", { class: "dim small" }, `You have ${gold} gold besides your chips, which turn into gold when you leave.`),
      h("p", { class: "dim small", role: "status" }, status())));
  }
  return update;
}
