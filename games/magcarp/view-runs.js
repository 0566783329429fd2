// Past runs: their list, the result of one, and the standings of all time.

import { button, grid, h, patch } from "/static/dom.js";
import { call } from "/static/session.js";
import { caption, number, podium, pollStandings, rankingTable, when } from "./view-parts.js";
import { Team } from "./view-team.js";

const RUNS_TO_A_PAGE = 15;
const RUN_COLUMNS = Object.entries({ Gold: "gold", Gathered: "gold_collected", Lost: "carpets_lost", Distance: "distance_travelled" })
  .map(([heading, key]) => [heading, (team) => team[key]]);
const ALL_TIME_COLUMNS = [["Gold", ({ total }) => total.gold], ["Runs", ({ attempts }) => attempts]];

export const titleOf = (run) => run.round ?? `Run ${run.id}`;

/** It leaves out the teams that are banned or disqualified. */
export const resultOf = (id) => call(`/api/leaderboard?scope=run&run_id=${id}`);

export default function runsPage(page) {
  return page.id === null ? runList(page) : runResult(page);
}

/** Resolves to the numbers of those runs that have a recording. They must be in order, the newest first. */
async function recordedRuns(runs) {
  const newest = runs.find(({ ended_at }) => ended_at);
  if (!newest) return new Set();
  const before = Date.parse(newest.ended_at) / 1000 + 2;
  const { recordings } = await call(`/api/recordings?game=magcarp&limit=200&before=${before}`);
  return new Set(recordings.map(({ run }) => run));
}

function winnersOf({ teams }) {
  const [first, ...level] = teams.filter(({ rank }) => rank === 1);
  if (!first) return "Nobody flew";
  return [h("bdi", {}, first.name), level.length > 0 && ` and ${level.length} more`, h("span", { class: "dim small" }, ` ${number(first.gold)} gold`)];
}

async function runList({ root, game, signal, go }) {
  const query = new URLSearchParams(location.search);
  const page = Math.max(1, Number.parseInt(query.get("page")) || 1);
  const world = query.get("world") ?? "";
  const open = (changes) => go(`/g/magcarp/runs?${new URLSearchParams({ world, page, ...changes })}`);
  const [{ runs, total }, { worlds }] = await Promise.all([
    call(`/api/runs?${new URLSearchParams({ limit: RUNS_TO_A_PAGE, offset: (page - 1) * RUNS_TO_A_PAGE, ...(world && { world }) })}`),
    call("/api/worlds"),
  ]);
  const [recorded, results] = await Promise.all([recordedRuns(runs), Promise.all(runs.map(({ id }) => resultOf(id)))]);
  const pageCount = Math.max(1, Math.ceil(total / RUNS_TO_A_PAGE));

  function row(run, index) {
    return [
      [h("a", { href: `/g/magcarp/runs/${run.id}` }, `${titleOf(run)}: ${run.world_name}`), h("p", { class: "dim small" }, when(run.started_at))],
      run.ended_at ? winnersOf(results[index]) : h("span", { class: "tag good" }, "under way"),
      (!run.ended_at || recorded.has(run.id)) &&
        h("a", { href: run.ended_at ? `/recordings/magcarp-${run.id}` : `/w/${game.standing}`, "aria-label": `Watch ${titleOf(run)}` }, "Watch"),
    ];
  }

  patch(root, h("section", { class: "panel", id: "runs" },
    h("div", { class: "row spread" }, h("h2", {}, "Past runs"),
      h("label", {}, "World", h("select", { onchange: ({ target }) => open({ world: target.value, page: 1 }) },
        [{ id: "", name: "All" }, ...worlds].map(({ id, name }) => h("option", { value: id, selected: id === world }, name))))),
    runs.length ? grid(["Run", "Winner", "Map"], runs.map(row)) : h("p", { class: "dim" }, "There are no runs here."),
    h("div", { class: "row" }, button("Newer", () => open({ page: page - 1 }), { disabled: page === 1 }),
      button("Older", () => open({ page: page + 1 }), { disabled: page >= pageCount }), h("span", { class: "dim small" }, `Page ${page} of ${pageCount}`))),
  h("div", { class: "panel" }, allTimePanel(new Team(signal), signal)));
}

async function runResult({ root, id, game, signal }) {
  if (!/^\d{1,9}$/.test(id)) throw new Error("There is no page at this address");
  const team = new Team(signal);
  const [{ run, teams }] = await Promise.all([resultOf(id), team.refresh()]);
  const isRecorded = (await recordedRuns([run])).has(run.id);
  document.title = `${titleOf(run)} · magcarp`;
  patch(root, h("section", { class: "panel", id: "run" },
    h("div", { class: "row spread" },
      h("div", {}, h("h2", {}, `${titleOf(run)}: ${run.world_name}`), h("p", { class: "dim" }, when(run.started_at), !run.ended_at && ". It is still under way.")),
      h("div", { class: "row" },
        !run.ended_at && h("a", { class: "button primary", href: `/w/${game.standing}` }, "Watch"),
        isRecorded && [
          h("a", { class: "button primary", href: `/recordings/magcarp-${run.id}` }, "Watch again"),
          h("a", { class: "button", href: `/api/recordings/magcarp-${run.id}/download`, download: true }, "Download"),
        ])),
    run.ended_at && teams.length > 0 && podium(teams),
    teams.length ? rankingTable("Results", teams, RUN_COLUMNS, team) : h("p", { class: "dim" }, "No team flew in this run.")));
}

export function allTimePanel(team, signal, most) {
  const root = h("section", { class: "stack", id: "all-time" });
  pollStandings("/api/leaderboard", 10, team, signal, ({ teams }) => patch(root, caption("All time"),
    teams.length ? rankingTable("All time", teams, ALL_TIME_COLUMNS, team, most) : h("p", { class: "dim" }, "No team has finished a run yet.")));
  return root;
}
