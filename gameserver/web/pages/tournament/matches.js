// A tournament's matches: one round as a list, or all the rounds of a knockout as a bracket.

import { h } from "../../dom.js";

const NOTES = { bye: "Bye", draw: "Draw", no_show: "No-show", forfeit: "Forfeit", cancelled: "Cancelled" };
// A bracket's earlier rounds are too long to read, and are in the list of rounds.
const BRACKET_ROUNDS = 5;

function score({ ending, winner }, account) {
  if ([null, "bye", "cancelled"].includes(ending)) return "";
  if (ending === "draw") return "½";
  return winner === account ? "1" : "0";
}

function link({ players, ending, room, match }, { game, you }) {
  const anchor = (label, href) => h("a", { href, "aria-label": `${label} ${players.map(({ name }) => name).join(" against ")}` }, label);
  if (room) return players.some(({ account }) => account === you) ? anchor("Play", `/r/${room}`) : anchor("Watch", `/w/${room}`);
  if (!["win", "draw"].includes(ending)) return null;
  if (game?.kind === "turns") return anchor("Replay", `/replays/${match}`);
  return game?.recorded && anchor("Replay", `/recordings/${match}`);
}

/** `viewer` has the `game`, and the account of whoever looks as `you`. */
const card = (match, viewer) =>
  h("div", { class: ["pairing", match.players.some(({ account }) => account === viewer.you) && "own"] },
    match.players.map(({ account, name }) =>
      h("p", { class: ["player", match.winner === account && "won"] }, h("bdi", {}, name), h("span", {}, score(match, account)))),
    h("div", { class: "player small" }, h("span", { class: "dim" }, NOTES[match.ending] ?? (match.ending || match.room ? "" : "Waiting")), link(match, viewer)));

export const matchList = (matches, viewer) => h("div", { class: "pairings" }, matches.map((match) => card(match, viewer)));

export const firstRoundOfBracket = (last) => Math.max(1, last - BRACKET_ROUNDS + 1);

export function bracket({ rounds, last_round: last }, viewer) {
  const title = (round) => ["Final", "Semi-finals", "Quarter-finals"][last - round] ?? `Round ${round}`;

  function board(round, number) {
    const played = rounds[round - 1]?.matches.filter((match) => match.board === number);
    const empty = h("div", { class: "pairing dim small" }, played ? "Nobody is left" : "To be decided");
    return h("div", { class: "slot" }, played?.length ? played.map((match) => card(match, viewer)) : empty);
  }

  const column = (round) => h("div", { class: "stage" }, h("h3", {}, title(round)),
    Array.from({ length: 2 ** (last - round) }, (_, index) => board(round, index + 1)));
  const first = firstRoundOfBracket(last);
  return h("div", { class: "bracket scroll", tabindex: 0, role: "group", "aria-label": "The rounds, side by side" },
    Array.from({ length: last - first + 1 }, (_, index) => column(first + index)));
}
