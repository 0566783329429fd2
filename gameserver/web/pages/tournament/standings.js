// A tournament's table. Before the start it is only the list of entrants.

import { h } from "../../dom.js";

const COUNTS = { wins: "Won", draws: "Drawn", losses: "Lost", byes: "Byes" };
const TIE_BREAKS = { head_to_head: "Head to head", buchholz: "Buchholz", sonneborn_berger: "Sonneborn-Berger", rounds_won: "Rounds won" };

const halves = (points) => String(points).replace(/^0\.5$|\.5$/, "½");

/** It has the first `count` entrants, and the viewer wherever they stand. */
export function standingsTable({ phase, format, standings }, you, count) {
  const tieBreaks = Object.keys(standings[0].tie_breaks).filter((name) => name in TIE_BREAKS);
  // Only in Swiss is a bye worth a point.
  const counts = Object.keys(COUNTS).filter((name) => name !== "byes" || (format === "swiss" && standings.some((line) => line.byes)));
  const headings = phase === "open" ? [] : ["Points", ...counts.map((name) => COUNTS[name]), ...tieBreaks.map((name) => TIE_BREAKS[name])];
  const figures = (line) => (phase === "open" ? [] : [halves(line.points), ...counts.map((name) => line[name]), ...tieBreaks.map((name) => line.tie_breaks[name])]);
  const row = (line) => h("tr", { "data-key": line.account, "aria-current": line.account === you && "true" },
    h("td", {}, line.rank),
    h("td", {}, h("bdi", {}, line.name), line.status !== "entered" && [" ", h("span", { class: "tag warn" }, line.status)]),
    figures(line).map((figure) => h("td", {}, figure)));
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "The table" },
    h("table", { class: "ranking crosstable" },
      h("thead", {}, h("tr", {}, ["#", "Player", ...headings].map((heading) => h("th", {}, heading)))),
      h("tbody", {}, standings.filter((line) => line.rank <= count || line.account === you).map(row))));
}
