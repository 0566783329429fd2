// The contest's page: a countdown, the rounds and the standings.

import { every, grid, h, keep, patch } from "/static/dom.js";
import { call } from "/static/session.js";
import { caption, clock, podium, poll, pollStandings, rankingTable, when } from "./view-parts.js";
import { registrationPanel } from "./view-registration.js";
import { Team } from "./view-team.js";

const CONTEST = "/api/magcarp/contest";
const STATUS_TAGS = { "not started": ["coming"], active: ["under way", "urgent"], ended: ["over", "good"] };

/** Keeps the contest's document in `latest`, and fires `change`. */
class ContestWatch extends EventTarget {
  latest = null;
  // The server's time less the page's. The visitor's own clock may be wrong.
  #offset = null;
  #failure = null;

  async refresh() {
    this.latest = await call(CONTEST).catch((refusal) => {
      this.#failure = refusal.message;
      throw refusal;
    });
    this.#failure = null;
    // The server gives whole seconds, and its answer takes time. So the largest offset is the truest, unless a clock was set.
    const offset = Date.parse(this.latest.now) - performance.now();
    if (this.#offset === null || offset > this.#offset || offset < this.#offset - 5000) this.#offset = offset;
    this.dispatchEvent(new Event("change"));
  }

  /** Gives `{text, time}`: what comes next, and the time until then if that is known. */
  countdown() {
    // A visitor who has no socket gets no banner for a lost server.
    if (this.#failure) return { text: `${this.#failure}. Trying again…` };
    const { rounds } = this.latest;
    const until = (stamp) => clock((Date.parse(stamp) - this.#offset - performance.now()) / 1000);
    const active = rounds.find(({ status }) => status === "active");
    if (active) return { text: `${active.name} ends in`, time: until(active.ends_at) };
    const coming = rounds.filter(({ status }) => status === "not started");
    const [next] = coming.filter(({ starts_at }) => starts_at).sort((one, other) => Date.parse(one.starts_at) - Date.parse(other.starts_at));
    if (next) return { text: `${next.name} starts in`, time: until(next.starts_at) };
    return { text: coming.length ? `${coming[0].name} starts when the organiser says` : "The contest is over" };
  }
}

export async function watchContest(signal) {
  const contest = new ContestWatch();
  await contest.refresh();
  poll(3, signal, () => contest.refresh());
  return contest;
}

/** Gives an element whose children `build` makes from the countdown. */
function counting(element, contest, signal, build) {
  const draw = () => patch(element, build(contest.countdown()));
  every(0.25, signal, draw);
  draw();
  return element;
}

/** The contest in one line, for the top of another page. */
export const contestLine = (contest, signal) => counting(h("p", { class: "row spread", id: "countdown" }), contest, signal, ({ text, time }) =>
  [h("a", { href: "/g/magcarp/contest" }, contest.latest.name), h("span", {}, text, " ", time && h("b", { role: "timer" }, time))]);

/** `lastCell` gives what a round's row ends with. */
export function roundsTable(rounds, lastHeading, lastCell) {
  function row(round) {
    const [status, tone] = round.status === "ended" && round.run_id === null ? ["not played"] : STATUS_TAGS[round.status];
    return [
      h("div", { class: "row" }, h("b", {}, round.name), h("span", { class: ["tag", tone] }, status), !round.counts && h("span", { class: "tag" }, "does not count")),
      [round.starts_at ? when(round.starts_at) : "When the organiser says", h("p", { class: "dim small" }, round.seconds % 60 ? `for ${round.seconds} s` : `for ${round.seconds / 60} min`)],
      round.world_name ?? h("span", { class: "dim" }, round.status === "ended" ? "–" : "Secret"),
      lastCell(round),
    ];
  }
  return grid(["Round", "Start", "World", lastHeading], rounds.map(row));
}

/** With `most` it is brief: it has that many teams and the visitor's own, and no column for each round. */
export function contestStandings(team, signal, { most, onLoad }) {
  const root = h("section", { class: "stack", id: "contest-standings" });
  const title = "The contest's standings";
  const exportLink = (format) => h("a", { class: "button slim", href: `${CONTEST}/standings.${format.toLowerCase()}`, download: true }, format);
  const roundColumn = ({ id, name }) => [name, ({ rounds }) => (Object.hasOwn(rounds, id) ? rounds[id] : null)];
  pollStandings(`${CONTEST}/standings`, 5, team, signal, ({ rounds, teams }) => {
    const columns = [["Gold", ({ gold }) => gold], ["Lost", ({ carpets_lost }) => carpets_lost], ...(most ? [] : rounds.map(roundColumn))];
    patch(root,
      h("div", { class: "row" }, h("div", { class: "grow" }, caption(title)), !most && ["CSV", "JSON"].map(exportLink)),
      rounds.length ? rankingTable(title, teams, columns, team, most) : h("p", { class: "dim" }, "No round that counts has ended yet."));
    onLoad?.(rounds.length ? teams : []);
  });
  return root;
}

export default async function contestPage({ root, signal }) {
  const contest = await watchContest(signal);
  const team = new Team(signal);
  let leaders = [];
  const standings = contestStandings(team, signal, { onLoad: (teams) => (leaders = teams) });
  let activeWorld = null;
  poll(10, signal, async () => (activeWorld = (await call("/api/worlds")).worlds.find(({ active }) => active)));
  const registration = registrationPanel(team, contest, () => activeWorld);
  const countdown = counting(h("section", { class: "panel magcarp-countdown", id: "countdown" }), contest, signal, ({ text, time }) => {
    const { name, description, phase, room } = contest.latest;
    return [
      h("h2", {}, name), description && h("p", { class: "dim" }, description), h("p", {}, text), time && h("p", { role: "timer" }, time),
      phase === "finished" ? leaders.length > 0 && podium(leaders) : h("a", { class: "button primary", href: `/w/${room}` }, "Watch the arena"),
    ];
  });

  function roundLink({ name, status, run_id: run }) {
    if (status === "active") return h("a", { href: `/w/${contest.latest.room}`, "aria-label": `Watch ${name}` }, "Watch");
    return run !== null && h("a", { href: `/g/magcarp/runs/${run}`, "aria-label": `Results of ${name}` }, "Results");
  }

  const entry = ({ team_id, name, disqualified }) =>
    h("li", { "data-key": team_id }, h("bdi", {}, name), " ", disqualified && h("span", { class: "tag warn" }, "disqualified"));

  function draw() {
    const { rounds, teams } = contest.latest;
    patch(root, keep(countdown),
      h("section", { class: "panel", id: "rounds" }, caption("Rounds"), roundsTable(rounds, "Run", roundLink)),
      h("div", { class: "panel" }, keep(standings)),
      h("div", { class: "grid pair" }, h("div", { class: "panel" }, keep(registration)),
        h("section", { class: "panel", id: "teams" }, caption(`Teams: ${teams.length}`), h("ul", { class: "magcarp-names" }, teams.map(entry)))));
  }
  contest.addEventListener("change", draw);
  draw();
}
