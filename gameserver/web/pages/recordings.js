// The pages about recordings of realtime matches: their list, one from the server, and one from a file.

import { attempt, button, grid, h, redraw } from "../dom.js";
import { call, catalogue } from "../session.js";
import { ownToken, when } from "./history.js";
import { minutes, showPlayer } from "./recordings/player.js";
import { downloadPath, recordingInFile, storedRecording } from "./recordings/sources.js";

const PAGE = 20;
const MAX_NAMES = 6;

const titleOf = (game, { run }) => (run ? `${game.title}, run ${run}` : game.title);
const sizeOf = ({ bytes }) => `${Math.max(0.1, bytes / 1e6).toFixed(1)} MB`;

function playersOf({ players }) {
  const more = players.length - MAX_NAMES;
  return players.slice(0, MAX_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

async function gameOf(source) {
  const game = (await catalogue()).get(source.game);
  if (!game) throw new Error(`This server lacks the game ${source.game}, whose view would show the recording`);
  if (!game.recorded) throw new Error(`The view of ${game.title} does not show recordings`);
  return game;
}

/** With a token it lists that player's recordings of the game, and otherwise the public ones. */
async function list(game, token) {
  const title = token ? `${game.title}: your matches` : `${game.title}: public matches`;
  const [rows, found] = [h("div"), []];
  const older = button("Show older ones", load);

  async function load() {
    const before = found.length ? `&before=${found.at(-1).ended_at}` : "";
    const page = (await call(`/api/recordings?game=${game.name}&limit=${PAGE}${before}`, { token })).recordings;
    found.push(...page);
    older.hidden = page.length < PAGE;
    const row = (each) => [h("a", { href: `/recordings/${each.id}` }, each.run ? `Run\u00a0${each.run}` : "Match"), playersOf(each), minutes(each.seconds), when(each)];
    redraw(rows, found.length ? grid(["Watch", "Players", "Length", "Ended"], found.map(row)) : h("p", { class: "dim" }, "None has finished yet."));
  }

  await load();
  return h("section", { class: "panel" }, h("h2", {}, title), rows, older);
}

export async function recordings({ root, signal }) {
  document.title = "Recordings";
  const [games, token] = await Promise.all([catalogue(), ownToken()]);
  const recorded = [...games.values()].filter((game) => game.recorded);
  const lists = await Promise.all(recorded.flatMap((game) => [token && list(game, token), list(game)]));
  const shown = h("div", { class: "stack" }, lists);
  let opened = new AbortController();

  async function openFile({ target }) {
    const [file] = target.files;
    // Otherwise choosing the same file again, after another practice run, would fire no event.
    target.value = "";
    if (!file) return;
    opened.abort();
    opened = new AbortController();
    const untilNext = AbortSignal.any([signal, opened.signal]);
    redraw(shown, h("p", { class: "dim", role: "status" }, `Reading ${file.name}…`));
    try {
      const source = await recordingInFile(file, untilNext);
      const game = source && (await gameOf(source));
      if (untilNext.aborted) return;
      redraw(shown, h("h2", {}, file.name));
      await showPlayer(shown, source, game, untilNext);
    } catch (error) {
      if (untilNext.aborted) return;
      opened.abort();
      redraw(shown, lists);
      throw error;
    }
  }

  const chooser = h("label", { class: "stacked" }, "Open a file", h("input", { type: "file", onchange: attempt(openFile) }));
  redraw(root, h("div", { class: "row spread" }, h("h1", {}, "Recordings"), chooser), shown);
}

export async function recording({ root, id, signal }) {
  const source = await storedRecording(id);
  const game = await gameOf(source);
  document.title = `Recording of ${titleOf(game, source)}`;
  redraw(root, h("h1", {}, document.title), h("div", { class: "row spread" },
    h("p", { class: "dim" }, `${playersOf(source)} · ${when(source)}`),
    h("a", { href: downloadPath(source.id), download: true }, `Download (${sizeOf(source)})`)));
  await showPlayer(root, source, game, signal);
}
