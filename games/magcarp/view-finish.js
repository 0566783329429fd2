// The podium that is laid over the map as a run ends.

import { button, h, patch } from "/static/dom.js";
import { call } from "/static/session.js";
import { number, podium, ranked } from "./view-parts.js";
import { resultOf, titleOf } from "./view-runs.js";
import { BREAK, sceneOf } from "./view-scene.js";

// In the arena the next run is already under way beneath it.
const SHOWN_SECONDS = 20;

const teamsOf = ({ result, seats }) => ranked(result.map(({ seat, rewards }) => ({ name: seats[seat].name, ...rewards })));

/** Gives the element, and a function to call after each change of the table. */
export function finishPanel(table, team) {
  const element = h("section", { class: "panel magcarp-finish", id: "podium", "aria-label": "The podium", "aria-live": "polite", hidden: true });
  const hide = () => (element.hidden = true);
  let [shownMatch, hiding] = [null, null];

  function show(title, teams, link) {
    if (!teams.length) return;
    const own = teams.find(({ name }) => name === team?.name) ?? teams.find(({ name }) => name === table.you);
    patch(element, h("div", { class: "row spread" }, h("h2", {}, title), button("Close", hide, { class: "slim" })), podium(teams),
      h("div", { class: "row spread" }, own && h("span", {}, `You: rank ${own.rank} of ${teams.length}, ${number(own.gold)} gold`), link));
    element.hidden = false;
    clearTimeout(hiding);
    if (table.public) hiding = setTimeout(hide, 1000 * SHOWN_SECONDS);
  }

  async function showRun(id) {
    const { run, teams } = await resultOf(id);
    if (table.recording && !table.view.finished) return;
    show(`${titleOf(run)} is over`, teams, h("a", { href: `/g/magcarp/runs/${run.id}` }, "Full results"));
  }

  async function showLastRun() {
    const { runs } = await call("/api/runs?limit=2");
    const last = runs.find(({ status }) => status === "finished");
    // A warm-up has no winners, and its podium would cover the start of the round.
    if (last.round === null && runs[0].round !== null) hide();
    else await showRun(last.id);
  }

  /** A run that was cancelled has no podium. Only the arena's result knows who is disqualified, and who lost fewer carpets. */
  function updateRecording() {
    const { tick, confirmed } = table.net.replica;
    const { world, teams } = sceneOf(confirmed);
    if (!(table.view.finished && tick >= world?.ticks)) hide();
    else if (table.run) showRun(table.run).catch(hide);
    else show("The run is over", ranked(teams.map((each) => ({ ...each, carpets_lost: 0 }))));
  }

  function update() {
    if (table.recording) return updateRecording();
    const { document } = table;
    if (!document?.result?.length || document.match === shownMatch) return;
    shownMatch = document.match;
    // Bots that keep asking between rounds have seats, so a break has a result too.
    if (document.options.world === BREAK) return hide();
    const showFromDocument = () => show("The run is over", teamsOf(document));
    if (table.public) showLastRun().catch(showFromDocument);
    else showFromDocument();
  }
  return { element, update };
}
