// What the arena's panels and pages share.

import { button, copy, every, h, oneAtATime, svg } from "/static/dom.js";
import { call } from "/static/session.js";

export const colourOf = (seat) => `hsl(${(seat * 137.5 + 150) % 360} 80% 68%)`;

export const swatch = (seat) =>
  svg("svg", { class: "magcarp-swatch", viewBox: "0 0 10 10", "aria-hidden": "true" }, svg("rect", { width: 10, height: 10, rx: 2, fill: colourOf(seat) }));

const NUMBERS = new Intl.NumberFormat("en");
export const number = (value) => NUMBERS.format(value);
export const when = (stamp) => new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const caption = (text) => h("h2", { class: "caption" }, text);

/** Such as `4:05`, `1:04:05` or `2 d 1:04:05`. */
export function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [days, hours, minutes] = [whole / 86400, (whole / 3600) % 24, (whole / 60) % 60].map(Math.floor);
  const twoDigits = (value) => String(value).padStart(2, "0");
  const start = days || hours ? `${hours}:${twoDigits(minutes)}` : minutes;
  return `${days ? `${days} d ` : ""}${start}:${twoDigits(whole % 60)}`;
}

/** Runs `refresh` now, and again while the tab is in sight. A failure is dropped, and what is shown stays. */
export function poll(seconds, signal, refresh) {
  const once = oneAtATime()(() => refresh().catch(() => {}));
  every(seconds, signal, () => document.hidden || once());
  document.addEventListener("visibilitychange", () => document.hidden || once(), { signal });
  once();
}

/** Polls a route for standings. They are also drawn again when the visitor's team changes, whose row is marked. */
export function pollStandings(path, seconds, team, signal, draw) {
  let latest = null;
  team.addEventListener("change", () => latest && draw(latest));
  poll(seconds, signal, async () => {
    latest = await call(path);
    draw(latest);
  });
}

/** `what` names the text, such as "token". */
export const copyable = (what, text, id) =>
  h("div", { class: "row magcarp-copyable" }, h("pre", { class: "grow", id }, text),
    button("Copy", () => copy(what, text), { "aria-label": `Copy the ${what}`, "data-key": `copy ${what}` }));

/**
 * A table of teams as the routes give them. Each column is a heading and a function that gives a team's number, or null.
 * Past `most` rows it shows only that of `ownTeam`.
 */
export function rankingTable(label, teams, columns, ownTeam, most = Infinity) {
  const figure = (value) => h("td", {}, value === null ? "–" : number(value));
  const row = (team) => h("tr", { "aria-current": ownTeam.isOwn(team) && "true" },
    h("td", {}, String(team.rank)), h("td", {}, h("bdi", {}, team.name)), columns.map(([, valueOf]) => figure(valueOf(team))));
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, h("table", { class: "ranking magcarp-ranking" },
    h("thead", {}, h("tr", {}, ["#", "Team", ...columns.map(([heading]) => heading)].map((heading) => h("th", {}, heading)))),
    h("tbody", {}, teams.filter((team, index) => index < most || ownTeam.isOwn(team)).map(row))));
}

/** The most gold is first, then the fewest losses. Teams that are level in both share a rank. */
export function ranked(teams) {
  const compare = (one, other) => other.gold - one.gold || one.carpets_lost - other.carpets_lost;
  const sorted = teams.map((team) => ({ ...team })).sort(compare);
  sorted.forEach((team, index) => (team.rank = index && !compare(sorted[index - 1], team) ? sorted[index - 1].rank : index + 1));
  return sorted;
}

/** The first three of teams that are in order, each `{rank, name, gold}`. */
export const podium = (teams) =>
  h("ol", { class: "magcarp-podium" }, teams.slice(0, 3).map(({ rank, name, gold }) =>
    h("li", { class: `rank-${rank}` }, h("bdi", {}, name), h("span", { class: "dim small" }, `${number(gold)} gold`), h("b", {}, String(rank)))));
