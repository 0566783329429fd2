// The author's page: every seat of one match and a spectator side by side, with the state.

import { guardDoubleClicks, returnKeysToCanvas } from "/static/clicks.js";
import { attempt, h, redraw } from "/static/dom.js";
import { form } from "/static/forms.js";
import { call, catalogue } from "/static/session.js";
import { viewOf } from "/static/views.js";
import { awaitRestart, resumeMatch, startMatch, storedMatch } from "./match.js";
import { addPane } from "./pane.js";
import { statePanel } from "./state.js";

// Each pane has a connection of its own, and more of them could not be read on one screen.
const MAX_PLAYERS = 16;

const [games, { own, broken }] = await Promise.all([catalogue(), call("/api/author/games")]);
const stage = h("div");
// It is aborted when another match takes the stage.
let shown = new AbortController();

const trouble = (heading, text) => h("section", { class: "panel trouble" }, h("h2", {}, heading), h("pre", {}, text));

async function show(rooms) {
  const game = games.get(rooms[0].document.game);
  const view = await viewOf(game);
  shown.abort();
  shown = new AbortController();
  const { signal } = shown;
  const panes = h("div", { class: "panes" });
  redraw(stage, h("div", { class: "match" }, panes, statePanel(rooms[0].code, signal)));
  for (const room of rooms) addPane(panes, { room, game, view, signal });
}

async function start(game, players, options) {
  await show(await startMatch(game, players, options));
}

function matchForm(last) {
  const names = [...new Set([...own, ...games.keys()])];
  const choice = h("select", { onchange: drawSettings }, names.map((name) => h("option", { value: name, selected: name === last?.game }, games.get(name).title)));
  const settings = h("div", { class: "row" });
  let players, options;

  function drawSettings() {
    const game = games.get(choice.value);
    const before = last?.game === game.name ? last : { players: game.min_players, options: {} };
    const max = Math.max(game.min_players, Math.min(game.max_players, MAX_PLAYERS));
    players = h("input", { type: "number", required: true, min: game.min_players, max, value: before.players });
    options = form(game.options);
    options.fill(before.options);
    redraw(settings, h("label", {}, "Players", players), options.elements);
  }

  drawSettings();
  const onsubmit = attempt(() => start(choice.value, players.valueAsNumber, options.read()));
  return h("form", { class: "row settings", onsubmit }, h("h1", {}, "Every seat"), h("label", {}, "Game", choice), settings, h("button", { class: "primary" }, "New match"));
}

guardDoubleClicks();
returnKeysToCanvas();
const last = storedMatch();
redraw(document.querySelector("main"), matchForm(last), broken.map(({ source, cause }) => trouble(`${source} does not load`, cause)), stage);
try {
  if (last) await show(await resumeMatch(last));
  else if (own.length) await start(own[0], games.get(own[0]).min_players, null);
} catch (error) {
  redraw(stage, trouble("The match cannot be shown", `${error.message}\nThe server's log may say more. Save a file to try again, or start a new match.`));
}
await awaitRestart();
