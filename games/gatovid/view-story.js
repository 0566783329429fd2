// Cards and piles in words, and the moves of a replay. A replay holds only the viewer's own moves, so a rival's is told by what it changed.

import { words } from "/static/dom.js";

const named = (card) => card.treatment_type?.replaceAll("_", " ") ?? `${card.color === "all" ? "wild" : card.color} ${card.card_type}`;
export const title = (card) => words(named(card));

export function health({ organ, modifiers }) {
  if (!organ) return "empty";
  return modifiers.length === 2 ? "immune" : { virus: "infected", medicine: "vaccinated" }[modifiers[0]?.card_type] ?? "healthy";
}

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const organs = (body) => body.filter(({ organ }) => organ).length;

function ownMove(you, { event, slot }, hand) {
  if (slot === undefined) return `${you} ends the turn.`;
  return `${you} ${event === "play_discard" ? "discards" : "plays"} the ${named(hand[slot])}.`;
}

function pileChange(name, was, now) {
  if (same(was, now)) return null;
  if (!now.organ) return `${name} loses the ${named(was.organ)}.`;
  if (!was.organ) return `${name} gains the ${named(now.organ)}.`;
  if (!same(was.organ, now.organ)) return `${name} gets the ${named(now.organ)} for the ${named(was.organ)}.`;
  return `${name}'s ${named(now.organ)} is now ${health(now)}.`;
}

/** A line for each step that has something to tell, and the places of those who have finished. */
export function retell(steps, you) {
  const places = {};

  function changes(before, after) {
    const changed = Object.keys(before).filter((name) => !same(before[name], after[name]));
    const [one, other] = changed;
    const swapped = changed.length === 2 && same(before[one], after[other]) && same(before[other], after[one]);
    if (swapped && before[one].filter((pile, index) => !same(pile, after[one][index])).length > 1) return [`${one} and ${other} swap bodies.`];
    return changed.flatMap((name) => {
      if (!after[name]) return `${name} leaves.`;
      if (organs(before[name]) < 3 || organs(after[name])) return before[name].map((pile, index) => pileChange(name, pile, after[name][index]));
      places[name] = Object.keys(places).length + 1;
      return `${name} has four healthy organs, and finishes.`;
    });
  }

  const lines = steps.slice(1).map(({ view, action }, index) => {
    const before = steps[index].view;
    const hand = !action && !same(before.hand, view.hand) && (view.hand.length ? `${you} has new cards.` : `${you} has no cards left.`);
    return [action && ownMove(you, action, before.hand), ...changes(before.bodies, view.bodies), hand].filter(Boolean).join(" ");
  });
  return { lines: lines.filter(Boolean), places };
}
