// The pages about finished matches: the list of replays, and the replay viewer.

import { button, every, grid, h, redraw } from "../dom.js";
import { call, catalogue, session } from "../session.js";
import { viewOf } from "../views.js";

export const when = (match) => new Date(1000 * match.ended_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const players = (match) => match.players.map(({ name, place, quit }) => `${name} (${place}${quit ? ", quit" : ""})`).join(", ");

export async function replays({ root }) {
  document.title = "Replays";
  const games = await catalogue();
  const section = async (title, token) => {
    const found = token === undefined ? [] : (await call("/api/replays", { token })).replays;
    const rows = found.map((match) =>
      [h("a", { href: `/replays/${match.id}` }, games.get(match.game)?.title ?? match.game), players(match), when(match)]);
    return h("section", { class: "panel" }, h("h2", {}, title),
      rows.length ? grid(["Game", "Players and places", "Ended"], rows) : h("p", { class: "dim" }, "None has finished yet."));
  };
  const recordings = [...games.values()].some((game) => game.recorded) && h("a", { href: "/recordings" }, "Recordings of realtime games");
  redraw(root, h("div", { class: "row spread" }, h("h1", {}, "Replays"), recordings), await Promise.all([section("Your matches", await ownToken()), section("Public matches", null)]));
}

/** Connecting first renews a guest's token that has expired. */
export async function ownToken() {
  if (!session.token) return undefined;
  const client = await session.connect().catch(() => null);
  return client ? session.token : undefined;
}

export async function replay({ root, id, signal }) {
  const match = await call(`/api/replays/${id}`, { token: await ownToken() });
  const game = (await catalogue()).get(match.game);
  document.title = `Replay of ${game.title}`;
  const viewers = Object.keys(match.views);
  const viewer = h("select", { onchange: () => show() }, viewers.map((key) => h("option", {}, match.players[key]?.name ?? "A spectator")));
  const slider = h("input", { type: "range", class: "grow", min: 0, value: 0, "aria-label": "Step", oninput: () => show() });
  const [board, step] = [h("section", { class: "panel", id: "table" }), h("span", { class: "tag" })];
  const names = match.players.map(({ name }) => name);
  const table = { game, signal, names, view: {}, steps: [], actions: [], events: [], you: null, seat: null, act() {} };
  const update = (await viewOf(game)).default(board, table);
  let playing = false;
  const play = button("Play", () => {
    if (slider.value === slider.max) slider.value = 0;
    setPlaying(!playing);
  }, { class: "primary" });

  function setPlaying(value) {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
  }

  function show() {
    const key = viewers[viewer.selectedIndex];
    slider.max = match.views[key].length - 1;
    let view = {};
    table.steps = [];
    for (const { update, action, events = [] } of match.views[key].slice(0, slider.valueAsNumber + 1)) {
      view = { ...view, ...update };
      table.steps.push({ view, action, events });
    }
    table.view = view;
    table.events = table.steps.at(-1)?.events ?? [];
    table.seat = key === "spectator" ? null : Number(key);
    table.you = names[table.seat] ?? null;
    step.textContent = `Step ${slider.value} of ${slider.max}`;
    update();
  }
  every(0.7, signal, () => {
    if (!playing) return;
    slider.stepUp();
    show();
    setPlaying(slider.value !== slider.max);
  });
  const file = URL.createObjectURL(new Blob([JSON.stringify(match)], { type: "application/json" }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(file));
  redraw(root, h("h1", {}, `Replay of ${game.title}`), h("p", { class: "dim" }, `${players(match)} · ${when(match)}`),
    h("section", { class: "panel" }, h("div", { class: "row" }, play, slider, step),
      h("div", { class: "row spread" }, h("label", {}, "Seen by", viewer), h("a", { href: file, download: `${match.id}.json` }, "Download"))),
    board);
  show();
}
