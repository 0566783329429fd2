// The list of tournaments, the newest first.

import { button, h, patch, redraw } from "../dom.js";
import { call, catalogue } from "../session.js";
import { tournamentList } from "./tournament/about.js";

export async function tournaments({ root }) {
  document.title = "Tournaments";
  const [games, list, found] = [await catalogue(), h("section", { class: "panel", "aria-label": "All tournaments" }), []];

  async function showMore() {
    const page = await call(`/api/tournaments?limit=20&before=${found.at(-1)?.id ?? ""}`);
    found.push(...page.tournaments);
    patch(list, found.length ? tournamentList(found, games) : h("p", { class: "dim" }, "There has been no tournament yet. The operator makes them."),
      page.more && h("div", { class: "row" }, button("Show older ones", showMore)));
  }

  await showMore();
  redraw(root, h("h1", {}, "Tournaments"), list);
}

/** For the first page. It resolves to null if none is open for entries. */
export async function openTournaments(games) {
  const { tournaments: open } = await call("/api/tournaments?phase=open&limit=3").catch(() => ({ tournaments: [] }));
  return open.length ? h("section", { class: "panel" }, h("h2", {}, "Tournaments to enter"), tournamentList(open, games)) : null;
}
