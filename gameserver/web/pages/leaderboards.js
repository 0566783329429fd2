// Each game's leaderboard, a page at a time, with the player's own row always in sight.

import { button, h, patch, redraw } from "../dom.js";
import { call, catalogue, session } from "../session.js";

const PAGE = 10;
const HEADINGS = ["#", "Player", "Rating", "Won", "Drawn", "Lost"];

export async function leaderboards({ root }) {
  document.title = "Leaderboards";
  const boards = await Promise.all([...(await catalogue()).values()].map(leaderboard));
  redraw(root, h("h1", {}, "Leaderboards"), h("div", { class: "grid boards" }, boards));
}

async function leaderboard(game) {
  const body = h("div", { class: "stack" });

  async function show(offset) {
    const { players, more, you } = await call(`/api/games/${game.name}/leaderboard?limit=${PAGE}&offset=${offset}`, { token: session.token });
    const shown = [...players.filter(({ rank }) => rank !== you?.rank), ...(you ? [you] : [])].sort((one, other) => one.rank - other.rank);
    patch(body,
      shown.length ? table(shown, you) : h("p", { class: "dim" }, "No public match yet."),
      (more || offset > 0) && h("div", { class: "row spread" },
        button("Previous", () => show(offset - PAGE), { class: "slim", disabled: offset === 0 }),
        h("span", { class: "dim small" }, `Page ${offset / PAGE + 1}`),
        button("Next", () => show(offset + PAGE), { class: "slim", disabled: !more })));
  }

  if (game.standing) patch(body, h("a", { href: `/w/${game.standing}` }, "Its standings are in the arena"));
  else await show(0);
  return h("section", { class: "panel", "aria-label": game.title }, h("h2", {}, game.title), body);
}

function table(players, you) {
  const row = (player) => h("tr", { "aria-current": player === you && "true" },
    [player.rank, h("bdi", {}, player.name), player.rating.toFixed(1), `${player.wins} of ${player.games}`, player.draws, player.losses]
      .map((cell) => h("td", {}, cell)));
  return h("table", { class: "ranking" },
    h("thead", {}, h("tr", {}, HEADINGS.map((heading) => h("th", {}, heading)))), h("tbody", {}, players.map(row)));
}
