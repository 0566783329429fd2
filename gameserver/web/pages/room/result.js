// The result of a match, and asking for a rematch.

import { button, h } from "../../dom.js";
import { isSeated } from "../../own-rooms.js";
import { isArranged, leads, takenSeats } from "./seats.js";
import { listOf } from "./turn.js";

const MAX_PLACES_SHOWN = 8;

function headline({ result, seats, you }) {
  const winners = result.filter(({ place }) => place === 1).map(({ seat }) => seat);
  if (winners.length > 1 && winners.length === result.length) return "A draw";
  if (winners.includes(you)) return "You win";
  return winners.length ? `${listOf(winners.map((seat) => seats[seat].name))} won` : "The match is over";
}

function standing({ seat, place, rewards, quit, rating_change: change }, { seats, you }) {
  const gains = Object.entries(rewards).filter(([, amount]) => amount !== null);
  return h("li", { class: ["seat", `place-${place}`, seat === you && "own-place"] },
    h("b", { class: "avatar" }, String(place || "–")),
    h("span", { class: "row grow" }, h("bdi", { class: "player-name" }, seats[seat].name),
      quit && h("span", { class: "tag warn" }, "quit"),
      gains.map(([what, amount]) => h("span", { class: "tag" }, `${amount} ${what.replaceAll("_", " ")}`)),
      change !== null && h("span", { class: ["tag", change < 0 ? "warn" : "good"] }, `rating ${change < 0 ? "−" : "+"}${Math.abs(change).toFixed(1)}`)));
}

function rematch(room, game) {
  const { document } = room;
  const { seats, you } = document;
  const others = seats.filter(({ seat, holder }) => seat !== you && holder === "player");
  const names = (some) => listOf(some.map(({ name }) => name));
  const asking = others.filter((seat) => seat.wants_rematch);
  const awaited = others.filter((seat) => !seat.wants_rematch && !seat.away);
  // A bot that took over from a player does not play again.
  const available = takenSeats(document).filter(({ gone }) => !gone);
  if (available.length < game.min_players) return h("p", { class: "dim small", role: "status" }, "Too few players are left for a rematch.");
  if (!seats[you].wants_rematch) {
    return [
      h("p", { class: "small", role: "status" }, asking.length > 0 && `${names(asking)} ${asking.length > 1 ? "want" : "wants"} a rematch.`),
      button("Play again", () => room.send("rematch"), { class: "primary" }),
    ];
  }
  const willing = available.filter((seat) => seat.wants_rematch || seat.holder === "bot");
  return [
    h("p", { class: "small", role: "status" }, `You have asked for a rematch. Waiting for ${names(awaited.length ? awaited : others.filter((seat) => !seat.wants_rematch))}.`),
    leads(document) && willing.length >= game.min_players && button("Start without them", () => room.send("start_game")),
  ];
}

export function resultPanel(room, game) {
  const { document } = room;
  if (!document.result) return null;
  const ranked = document.result.toSorted((one, other) => (one.place || Infinity) - (other.place || Infinity));
  const shown = ranked.filter(({ seat }, index) => index < MAX_PLACES_SHOWN || seat === document.you);
  return h("section", { class: "panel", id: "result", "aria-label": "Result" },
    h("h2", { "aria-live": "polite" }, headline(document)),
    h("ol", { class: "plain", tabindex: 0, "aria-label": "Places" }, shown.map((entry) => standing(entry, document))),
    h("div", { class: "row" }, isSeated(room) && room.code !== game.standing && !isArranged(document) && rematch(room, game),
      game.kind === "turns" && (isSeated(room) || document.public) && h("a", { class: "button", href: `/replays/${document.match}` }, "Replay"),
      game.recorded && (isSeated(room) || document.public) && h("a", { class: "button", href: `/recordings/${document.match}` }, "Watch again")));
}
