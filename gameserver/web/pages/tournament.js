// One tournament: the visitor's part in it, its table or bracket, and its rounds.

import { watchAim } from "../clicks.js";
import { attempt, button, every, h, patch, redraw } from "../dom.js";
import { ownRooms } from "../own-rooms.js";
import { call, catalogue } from "../session.js";
import { ownToken } from "./history.js";
import { delayLine, describe, isUnfinished, progressTag } from "./tournament/about.js";
import { entryPanel } from "./tournament/entry.js";
import { bracket, firstRoundOfBracket, matchList } from "./tournament/matches.js";
import { standingsTable } from "./tournament/standings.js";

const ROWS_AT_ONCE = 32;
// A large tournament's document is long, so it is fetched less often.
const secondsBetweenLooks = (entrants) => 2 + Math.floor(entrants / 100);

export async function tournament({ root, id, signal, go }) {
  let shown, own, isDrawn, loadedAt;
  let [latestLoad, rows] = [0, ROWS_AT_ONCE];
  // It is null while the page follows the round that is being played.
  let chosenRound = null;
  // Somebody who opens the page during their match has come to see the table.
  const roomAtFirst = (await load())?.room;
  const game = (await catalogue()).get(shown.game);
  const drawEntry = await entryPanel(shown.id, game, refresh);
  const body = h("div", { class: "stack" });
  const isAiming = watchAim(body);
  if (signal.aborted) return;
  document.title = shown.name;
  redraw(root, body);
  draw();

  /** Resolves to the visitor's own entry, if they have one. */
  async function load() {
    const number = ++latestLoad;
    loadedAt = performance.now();
    const token = await ownToken();
    const entered = token ? (await call("/api/me/tournaments", { token })).tournaments : [];
    const loaded = await call(`/api/tournaments/${id}`);
    const entry = entered.find((each) => each.id === loaded.id);
    if (number === latestLoad) [shown, own, isDrawn] = [loaded, entry, false];
    return entry;
  }

  async function refresh() {
    await load();
    draw();
  }

  function draw() {
    isDrawn = true;
    const viewer = { game, you: own?.account };
    const { name, format, phase, standings, rounds } = shown;
    const hasBracket = format === "knockout" && rounds.length > 0;
    patch(body,
      h("div", { class: "row", id: "heading" }, h("h1", { class: "long-word" }, h("bdi", {}, name)), progressTag(shown)),
      h("p", { class: "dim", id: "about" }, describe(shown, game?.title ?? shown.game, standings.length)),
      delayLine(shown),
      phase === "finished" && h("p", { class: "figure", id: "winner" }, h("bdi", {}, standings[0].name), " has won"),
      drawEntry(shown, own),
      hasBracket && h("section", { class: "panel", id: "bracket" }, h("h2", {}, "Bracket"), bracket(shown, viewer)),
      h("section", { class: "panel", id: "standings" }, h("h2", {}, phase === "open" ? "Entrants" : "Standings"),
        standings.length ? standingsTable(shown, viewer.you, rows) : h("p", { class: "dim" }, "Nobody has entered."),
        standings.length > rows && h("div", { class: "row" }, button("Show more", () => redrawWith(() => (rows *= 2))))),
      rounds.length > 0 && (!hasBracket || firstRoundOfBracket(shown.last_round) > 1) && roundPanel(viewer));
  }

  function redrawWith(change) {
    change();
    draw();
  }

  function roundPanel(viewer) {
    const latest = shown.rounds.length;
    const round = chosenRound ?? latest;
    const turn = (label, to) => button(label, () => redrawWith(() => (chosenRound = to === latest ? null : to)), { class: "slim", disabled: to < 1 || to > latest });
    return h("section", { class: "panel", id: "round" },
      h("div", { class: "row spread" }, h("h2", {}, `Round ${round}`), h("div", { class: "row" }, turn("Previous", round - 1), turn("Next", round + 1))),
      matchList(shown.rounds[round - 1].matches, viewer));
  }

  every(1, signal, attempt(async () => {
    if (isUnfinished(shown) && performance.now() > loadedAt + 1000 * secondsBetweenLooks(shown.standings.length) - 100) await load();
    // A socket that was cut off as the room opened has not been brought in.
    if (own?.room && own.room !== roomAtFirst) go(`/r/${own.room}`);
    // What moves under the pointer would lose its click.
    if (!isDrawn && !isAiming() && !body.querySelector("a:hover, :is(a, button):active")) draw();
  }));
  // The match starts as soon as both sockets are in its room, so the player must be there too.
  ownRooms.addEventListener("seated", attempt(async ({ detail: room }) => {
    if ((await load())?.room === room.code) go(`/r/${room.code}`);
  }), { signal });
}
