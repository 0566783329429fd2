// The standings of the run under way. A click on a team follows it.

import { watchAim } from "/static/clicks.js";
import { button, h, patch } from "/static/dom.js";
import { caption, number, ranked, swatch } from "./view-parts.js";

/** Gives the element, and a function that draws it. */
export function standingsPanel(onChoose) {
  const element = h("section", { class: "stack magcarp-standings", id: "standings" });
  const isAiming = watchAim(element);
  let places = new Map();

  const row = ({ owner, rank, name, gold, wanted, hasLeft, isExcluded }, ownSeats, followed) =>
    h("li", { "data-key": owner }, button([
      h("span", { class: "dim magcarp-rank" }, String(rank ?? "–")), swatch(owner), h("bdi", { class: "grow" }, name),
      ownSeats.includes(owner) && h("span", { class: "tag good" }, "you"),
      wanted && h("span", { class: "tag warn" }, "wanted"),
      (hasLeft || isExcluded) && h("span", { class: "tag warn" }, "out"),
      h("b", {}, number(gold)),
    ], () => onChoose(owner), { "data-key": `team ${owner}`, "aria-pressed": String(owner === followed) }));

  const ownLine = ({ owner, rank, name, gold }, count) =>
    h("p", { class: "row magcarp-own" }, swatch(owner), h("bdi", { class: "grow" }, name),
      h("b", {}, `${rank ? `Rank ${rank} of ${count}` : "Not ranked"} · ${number(gold)} gold`));

  function draw(flying, ownSeats, followed) {
    const inRanks = ranked(flying.filter(({ isExcluded }) => !isExcluded));
    const teams = [...inRanks, ...flying.filter(({ isExcluded }) => isExcluded)];
    const own = teams.filter(({ owner }) => ownSeats.includes(owner));
    // The rows keep their order while the mouse rests on one, or a click would hit another team.
    if (isAiming()) teams.sort((one, other) => (places.get(one.owner) ?? teams.length) - (places.get(other.owner) ?? teams.length));
    places = new Map(teams.map(({ owner }, index) => [owner, index]));
    patch(element, caption(teams.length > 1 ? `This run: ${teams.length} teams` : "This run"), own.map((team) => ownLine(team, inRanks.length)), teams.length
      ? h("ol", { class: "plain" }, teams.map((team) => row(team, ownSeats, followed)))
      : h("p", { class: "dim" }, "No team is flying yet."));
  }
  return { element, draw };
}
