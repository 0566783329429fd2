// The words for a tournament's format and progress, and the list in which several pages show tournaments.

import { h } from "../../dom.js";

export const FORMATS = { round_robin: "Round robin", swiss: "Swiss", knockout: "Knockout" };

const DELAYS = { server_full: "the server is full", unknown_game: "its game is not loaded", unavailable: "the server is busy" };

export const isUnfinished = ({ phase }) => ["open", "playing"].includes(phase);

export const progress = ({ phase, round, last_round: last }) =>
  ({ open: "Open for entries", playing: `Round ${Math.max(round, 1)} of ${last}`, finished: "Finished", cancelled: "Cancelled" })[phase];

export const progressTag = (tournament) => h("span", { class: ["tag", tournament.phase === "open" && "good"] }, progress(tournament));

export const describe = ({ format }, gameTitle, entrants) => `${gameTitle} · ${FORMATS[format]} · ${entrants} ${entrants === 1 ? "entrant" : "entrants"}`;

export const delayLine = ({ delay }) =>
  delay && h("p", { class: "warning" }, `Its next matches are waiting, because ${DELAYS[delay] ?? `their rooms are refused with ${delay}`}.`);

export const tournamentList = (tournaments, games) =>
  h("ul", { class: "plain" }, tournaments.map((each) => h("li", { class: "entry", "data-key": each.id },
    h("div", { class: "row" }, h("a", { class: "long-word", href: `/tournaments/${each.id}` }, h("bdi", {}, each.name)), progressTag(each)),
    h("p", { class: "dim small" }, describe(each, games.get(each.game)?.title ?? each.game, each.entrants)))));
