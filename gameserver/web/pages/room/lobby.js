// A room before its match: the invitation, the options, each player's own choices, and the start.

import { serverUrl } from "../../address.js";
import { attempt, button, h, keep, say, words } from "../../dom.js";
import { form } from "../../forms.js";
import { loadoutForm } from "../../views.js";
import { leads, takenSeats } from "./seats.js";
import { listOf } from "./turn.js";

const LEVELS = ["random", "easy", "medium", "hard"];

export const defaultLevel = (game) => (game.own_bot || game.kind === "realtime" ? null : "medium");

export async function copyLink(code) {
  const link = `${serverUrl}/r/${code}`;
  // Only a page on HTTPS or localhost has a clipboard.
  if (!isSecureContext) return void prompt("Copy this link:", link);
  await navigator.clipboard.writeText(link);
  say("The link is copied");
}

/** Resolves to a function that builds the lobby from the room's document as it is then. */
export async function lobbyOf(room, game) {
  // What was typed is sent when its field is left, which may be by the click on Start.
  let lastChoice = Promise.resolve(true);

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
  const afterChoices = (event) => async () => {
    // A number that is out of its range stays in its field, and has not been sent.
    for (const fields of [optionFields, loadoutFields]) fields.readChecked();
    if (await lastChoice) await room.send(event);
  };

  function invitation() {
    return h("div", { class: "stack" }, h("p", { class: "dim" }, "Give your friends the code, or this link:"),
      h("div", { class: "row" }, h("code", { class: "grow link" }, `${serverUrl}/r/${room.code}`),
        button("Copy", () => copyLink(room.code), { "aria-label": "Copy the link" })));
  }

  function teams({ policy, seats, you }) {
    const choice = (label, team) =>
      button(label, () => room.send("set_team", { team }), { "aria-pressed": String(seats[you].team === team) });
    return policy.teams !== null && h("fieldset", { class: "row", id: "teams" }, h("legend", { class: "caption" }, "Your team"),
      choice("Any", null), Array.from({ length: policy.teams }, (_, team) => choice(`Team ${team + 1}`, team)));
  }

  function maySearchTogether(document) {
    const { seats, policy, searching } = document;
    const mostPlayers = policy.teams ? Math.ceil(game.max_players / policy.teams) : game.max_players - 1;
    const isParty = seats.length > 1 && seats.length <= mostPlayers && seats.every(({ holder }) => holder === "player");
    return isParty && !searching && !policy.open_table && !game.standing;
  }

  function leadersControls(document) {
    const count = takenSeats(document).length;
    const addBot = () => room.send("add_bot", { level: (game.kind === "turns" && level.value) || null });
    return [
      button("Start", afterChoices("start_game"), { class: "primary", disabled: count < game.min_players }),
      document.policy.bots && h("span", { class: "row" },
        button("Add a bot", addBot, { disabled: count >= game.max_players }), game.kind === "turns" && keep(level)),
      maySearchTogether(document) && button("Find a match together", afterChoices("search_together")),
    ];
  }

  function readyButton({ seats, you }) {
    const { ready } = seats[you];
    return button("Ready", () => room.send("ready", { ready: !ready }), { class: !ready && "primary", "aria-pressed": String(ready) });
  }

  function status(document) {
    const { seats, leader } = document;
    if (leader === null) return "The match starts as soon as all its players are here.";
    if (document.searching) return "Looking for a public match for all of you…";
    const missing = game.min_players - takenSeats(document).length;
    if (missing > 0) return `It needs ${missing} more ${missing > 1 ? "players" : "player"}.`;
    if (!leads(document)) return `${seats[leader].name} will start the match.`;
    const unready = seats.filter(({ seat, holder, ready }) => holder === "player" && seat !== leader && !ready);
    return unready.length ? `Not ready yet: ${listOf(unready.map(({ name }) => name))}.` : "Everybody is ready.";
  }

  return () => {
    const { document } = room;
    const mayChoose = document.you !== null && document.leader !== null;
    return h("section", { class: "panel lobby", id: "lobby" }, h("h2", {}, "Waiting for players"),
      document.leader !== null && invitation(),
      options(leads(document)),
      mayChoose && [loadout(true), teams(document)],
      h("div", { class: "row", id: "start" }, leads(document) ? leadersControls(document) : mayChoose && readyButton(document),
        mayChoose && document.searching && button("Stop searching", () => room.send("search_together", { searching: false }))),
      h("p", { class: "dim small", id: "lobby-status", role: "status" }, status(document)));
  };
}
