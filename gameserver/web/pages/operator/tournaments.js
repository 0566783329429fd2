// The operator's section that makes, starts and cancels tournaments, and removes their entrants.

import { attempt, button, h, patch } from "../../dom.js";
import { call } from "../../session.js";
import { field } from "../sign-in.js";
import { delayLine, describe, FORMATS, isUnfinished, progressTag } from "../tournament/about.js";
import { gameSelect, readJson } from "./back-end-fields.js";
import { accountButton, pager } from "./parts.js";

export function tournaments({ root, ask, change, refresh, show }) {
  const [list, pages] = [h("section", { class: "panel", "aria-label": "All tournaments" }), pager(refresh)];
  // The id of the tournament whose entrants are listed.
  let unfolded = null;
  root.append(newTournament(ask, () => {
    pages.reset();
    return refresh();
  }), list);

  function unfold(id) {
    unfolded = unfolded === id ? null : id;
    return refresh();
  }

  const entrant = (tournament, { account, name, status }) => h("li", { class: "row spread", "data-key": account }, accountButton(show, account, name),
    status === "removed" ? h("span", { class: "tag warn" }, "removed")
      : isUnfinished(tournament) && change("Remove", `${name} from ${tournament.name}`, `tournaments/${tournament.id}/remove`, { account }));

  const entry = (each, whole) => h("li", { class: "entry", "data-key": each.id },
    h("div", { class: "row" }, h("a", { class: "long-word", href: `/tournaments/${each.id}`, target: "_blank" }, h("bdi", {}, each.name)), progressTag(each)),
    h("p", { class: "dim small" }, describe(each, each.game, each.entrants)),
    delayLine(each),
    h("div", { class: "row" },
      button("Entrants", () => unfold(each.id), { class: "slim", "data-key": `entrants ${each.id}`, "aria-label": `Entrants of ${each.name}`, "aria-expanded": String(whole?.id === each.id) }),
      isUnfinished(each) && change("Cancel", each.name, `tournaments/${each.id}/cancel`, {}),
      each.phase === "open" && change("Start", each.name, `tournaments/${each.id}/start`, {})),
    whole?.id === each.id && h("ul", { class: "plain" }, whole.standings.map((line) => entrant(each, line))));

  return {
    load: () => Promise.all([call(`/api/tournaments?limit=20&${pages.query()}`), unfolded && call(`/api/tournaments/${unfolded}`)]),
    draw: ([page, whole]) => patch(list,
      page.tournaments.length ? h("ul", { class: "plain" }, page.tournaments.map((each) => entry(each, whole))) : h("p", { class: "dim" }, "There is none yet."),
      pages.buttons(page.tournaments, page.more)),
  };
}

function newTournament(ask, onMade) {
  const [name, game] = [h("input", { required: true, maxlength: 80 }), gameSelect(ask)];
  const rounds = h("input", { type: "number", min: 1, max: 30, placeholder: "Auto", disabled: true });
  const format = h("select", { onchange: () => (rounds.disabled = format.value !== "swiss") },
    Object.entries(FORMATS).map(([value, title]) => h("option", { value }, title)));
  const options = h("input", { placeholder: "{}", spellcheck: "false" });
  const wait = h("input", { type: "number", required: true, min: 0, max: 540, value: 60 });

  async function make() {
    await ask("tournaments", {
      name: name.value, game: game.value, format: format.value, wait_seconds: wait.valueAsNumber,
      options: readJson("The options", options.value.trim() || "{}"),
      rounds: rounds.disabled || !rounds.value ? null : rounds.valueAsNumber,
    });
    // With the name empty, a second click cannot make the same tournament again.
    name.value = "";
    await onMade();
  }

  return h("form", { class: "panel stack", onsubmit: attempt(make) }, h("h2", {}, "A new tournament"), field("Name", name),
    h("div", { class: "row" }, field("Game", game), field("Format", format), field("Rounds", rounds), field("Seconds to come to a match", wait)),
    field("Options, as JSON", options), h("div", { class: "row" }, h("button", { class: "primary" }, "Make the tournament")));
}
