// Playing cards. Each suit has a colour of its own, so that a flush is seen at a glance.

import { h } from "/static/dom.js";

// The variation selector keeps a phone from drawing a suit as an emoji.
const SUITS = { c: ["clubs", "♣\uFE0E"], d: ["diamonds", "♦\uFE0E"], h: ["hearts", "♥\uFE0E"], s: ["spades", "♠\uFE0E"] };
const RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };

/** From a rank and a suit, such as "Td". */
export function faceUp([rank, suit]) {
  const [suitName, symbol] = SUITS[suit];
  return h("span", { class: ["card", suitName], role: "img", "aria-label": `${RANK_NAMES[rank] ?? rank} of ${suitName}` },
    h("b", {}, rank === "T" ? "10" : rank), symbol);
}

export const faceDown = () => h("span", { class: "card back", role: "img", "aria-label": "A hidden card" });

export const emptyPlace = () => h("span", { class: "card place" });
