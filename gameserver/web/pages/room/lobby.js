// A room before its match: the invitation, the options, each player's own choices, and the start.

import { serverUrl } from "../../address.js";
import { attempt, button, copy, h, keep, words } from "../../dom.js";
import { form } from "../../forms.js";
import { insist } from "../../own-rooms.js";
import { loadoutForm } from "../../views.js";
import { leads, takenSeats } from "./seats.js";
import { listOf } from "./turn.js";

const LEVELS = ["random", "easy", "medium", "hard"];

export const defaultLevel = (game) => (game.own_bot || game.kind === "realtime" ? null : "medium");

export const copyLink = (code) => copy("link", `${serverUrl}/r/${code}`);

/** The seats whose wish for a team the server's `assign_teams` would not grant, if the match started now. */
function unevenSeats({ seats, policy }) {
  const smaller = Math.floor(seats.length / policy.teams);
  let largerTeams = seats.length % policy.teams;
  const sizes = new Map();
  const moved = [];
  for (const seat of seats.filter(({ team }) => team !== null)) {
    const size = sizes.get(seat.team) ?? 0;
    if (size === smaller && largerTeams > 0) largerTeams -= 1;
    else if (size >= smaller) {
      moved.push(seat);
      continue;
    }
    sizes.set(seat.team, size + 1);
  }
  return moved;
}

function teamWarning(document) {
  const names = unevenSeats(document).map(({ name }) => name);
  return names.length > 0 && `The teams must be even, so a start now would move ${listOf(names)} to another team.`;
}

/** Why a search has ended between these two documents, as far as they tell. */
function whySearchEnded(before, after) {
  const names = ({ seats }) => JSON.stringify(seats.map(({ name }) => name));
  const away = after.seats.filter((seat) => seat.away).map(({ name }) => name);
  if (names(before) !== names(after)) return "The search has ended, because the players have changed.";
  if (away.length) return `The search has ended, because ${listOf(away)} went away.`;
  if (JSON.stringify(before.options) !== JSON.stringify(after.options)) return "The search has ended, because the options have changed.";
  return "The search has been stopped.";
}

/** Resolves to a function that builds the lobby from the room's document as it is then. */
export async function lobbyOf(room, game) {
  // What was typed is sent when its field is left, which may be by the click on Start.
  let lastChoice = Promise.resolve(true);
  let lastSearching = null;
  let searchEnd = null;

  /** A form that shows the document's `key`, and sends what is changed in it. */
  function boundForm(fields, key, legend) {
    let shown;
    const send = () => {
      const sending = room.send(`set_${key}`, { [key]: fields.readChecked() });
      lastChoice = sending.then(() => true, () => false).finally(() => (lastChoice = Promise.resolve(true)));
      return sending.catch((refusal) => {
        fields.fill(room.document[key]);
        throw refusal;
      });
    };
    const element = h("fieldset", { class: "fields", onchange: attempt(send) }, h("legend", { class: "caption" }, legend), fields.elements);
    return (isEnabled) => {
      const current = JSON.stringify(room.document[key]);
      if (current !== shown) fields.fill(room.document[key], { sparingEdits: shown !== undefined });
      shown = current;
      element.disabled = !isEnabled;
      return fields.elements.length > 0 && keep(element);
    };
  }

  const [optionFields, loadoutFields] = [form(game.options), await loadoutForm(game)];
  const options = boundForm(optionFields, "options", "Options");
  const loadout = boundForm(loadoutFields, "loadout", "Your loadout");
  const level = h("select", { "aria-label": "The bot's level" }, game.own_bot && h("option", { value: "" }, "Standard"),
    LEVELS.map((name) => h("option", { value: name, selected: name === defaultLevel(game) }, words(name))));
  const afterChoices = (work) => async () => {
    // A number that is out of its range stays in its field, and has not been sent.
    for (const fields of [optionFields, loadoutFields]) fields.readChecked();
    if (await lastChoice) await work();
  };

  function start() {
    const warning = teamWarning(room.document);
    if (warning) insist(`${warning} Start anyway?`);
    return room.send("start_game");
  }

  function invitation() {
    return h("div", { class: "stack" }, h("p", { class: "dim" }, "Give your friends the code, or this link:"),
      h("div", { class: "row" }, h("code", { class: "grow link" }, `${serverUrl}/r/${room.code}`),
        button("Copy", () => copyLink(room.code), { "aria-label": "Copy the link" })));
  }

  function teams({ policy, seats, you, searching }) {
    const choice = (label, team) =>
      button(label, () => room.send("set_team", { team }), { "aria-pressed": String(seats[you].team === team) });
    return policy.teams !== null && h("fieldset", { class: "row", id: "teams", disabled: searching }, h("legend", { class: "caption" }, "Your team"),
      choice("Any", null), Array.from({ length: policy.teams }, (_, team) => choice(`Team ${team + 1}`, team)));
  }

  /** The server says why a party is too large, or who cannot follow it. */
  function maySearchTogether({ seats, policy, searching }) {
    // A private realtime room takes latecomers even where a public one does not.
    const takesPlayersOneByOne = game.standing || (policy.open_table && game.kind === "turns");
    const hasFriend = seats.filter(({ holder }) => holder === "player").length > 1;
    return hasFriend && !searching && !takesPlayersOneByOne && game.max_players > 2;
  }

  function leadersControls(document) {
    const count = takenSeats(document).length;
    const addBot = () => room.send("add_bot", { level: (game.kind === "turns" && level.value) || null });
    return [
      button("Start", afterChoices(start), { class: "primary", disabled: count < game.min_players }),
      document.policy.bots && h("span", { class: "row" },
        button("Add a bot", addBot, { disabled: count >= game.max_players }), game.kind === "turns" && keep(level)),
      maySearchTogether(document) && button("Find a match together", afterChoices(() => room.send("search_together"))),
    ];
  }

  function readyButton({ seats, you }) {
    const { ready } = seats[you];
    return button("Ready", () => room.send("ready", { ready: !ready }), { class: !ready && "primary", "aria-pressed": String(ready) });
  }

  function status(document) {
    const { seats, leader, policy } = document;
    if (leader === null) return "The match starts as soon as all its players are here.";
    if (document.searching) return `Looking for a public match for all of you, ${policy.teams > 1 ? "as one team" : "with other players"}…`;
    const missing = game.min_players - takenSeats(document).length;
    if (missing > 0) return `It needs ${missing} more ${missing > 1 ? "players" : "player"}.`;
    if (!leads(document)) return `${seats[leader].name} will start the match.`;
    const unready = seats.filter(({ seat, holder, ready }) => holder === "player" && seat !== leader && !ready);
    return unready.length ? `Not ready yet: ${listOf(unready.map(({ name }) => name))}.` : "Everybody is ready.";
  }

  function noteSearch({ searching, seats, options }) {
    if (searching) searchEnd = null;
    else if (lastSearching) searchEnd = whySearchEnded(lastSearching, { seats, options });
    lastSearching = searching ? { seats, options } : null;
  }

  return () => {
    const { document } = room;
    noteSearch(document);
    const mayChoose = document.you !== null && document.leader !== null;
    return h("section", { class: "panel lobby", id: "lobby" }, h("h2", {}, "Waiting for players"),
      document.leader !== null && invitation(),
      options(leads(document)),
      mayChoose && [loadout(true), teams(document)],
      h("div", { class: "row", id: "start" }, leads(document) ? leadersControls(document) : mayChoose && readyButton(document),
        mayChoose && document.searching && button("Stop searching", () => room.send("search_together", { searching: false }))),
      h("p", { class: "dim small", id: "lobby-status", role: "status" }, status(document)),
      h("p", { class: "warning small", id: "lobby-warning", role: "status" },
        [searchEnd, document.policy.has_leader && !document.searching && teamWarning(document)].filter(Boolean).join(" ")));
  };
}
