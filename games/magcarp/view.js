// The arena's page. A private room and a recording have only the map and the standings.

import { h } from "/static/dom.js";
import { call } from "/static/session.js";
import { contestLine, contestStandings, watchContest } from "./view-contest.js";
import { finishPanel } from "./view-finish.js";
import { poll } from "./view-parts.js";
import { registrationPanel } from "./view-registration.js";
import { allTimePanel } from "./view-runs.js";
import { Stage } from "./view-stage.js";
import { Team } from "./view-team.js";
import { votesPanel } from "./view-votes.js";

const BEST_SHOWN = 10;

export default function mount(root, table) {
  const { net, signal } = table;
  const team = table.public ? new Team(signal) : null;
  const finish = finishPanel(table, team);
  const stage = new Stage(table, team, finish.element);
  let { replica } = net;
  let contest = null;
  net.interpolationTicks = 1.3;
  signal.addEventListener("abort", () => (net.interpolationTicks = 2));
  root.append(stage.element);
  if (team) {
    team.addEventListener("change", () => stage.draw());
    addArenaPanels(root, table, team, (found) => (contest = found));
  }
  return function update() {
    if (replica !== net.replica) {
      // Each run gives the team another seat, and the contest another countdown.
      team?.refresh();
      contest?.refresh().catch(() => {});
    }
    replica = net.replica;
    finish.update();
    stage.draw();
  };
}

/** Which panels there are depends on whether the server has a contest, so it is asked until it answers. */
function addArenaPanels(root, { net, signal }, team, onContest) {
  const answered = new AbortController();
  poll(2, AbortSignal.any([signal, answered.signal]), async () => {
    const hasContest = (await call("/api/worlds")).contest;
    const contest = hasContest ? await watchContest(signal) : null;
    answered.abort();
    if (signal.aborted) return;
    onContest(contest);
    if (contest) root.prepend(contestLine(contest, signal));
    root.append(h("div", { class: "magcarp-panels" }, registrationPanel(team, contest, () => net.replica.confirmed.world),
      contest ? contestStandings(team, signal, { most: BEST_SHOWN }) : [votesPanel(team, signal), allTimePanel(team, signal, BEST_SHOWN)]));
  });
}
