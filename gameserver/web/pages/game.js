// A game's own pages, at `/g/GAME/PAGE`, and the links to them.

import { currentPath } from "../address.js";
import { h, redraw } from "../dom.js";
import { catalogue } from "../session.js";
import { loadStyle, pagesOf } from "../views.js";

const MOST_WAIT_MS = 2000;

export async function gamePage({ root, signal, go }) {
  const [, , gameName, name, id] = currentPath().split("/");
  const game = (await catalogue()).get(gameName);
  const pages = game ? await pagesOf(game) : {};
  if (!Object.hasOwn(pages, name)) throw new Error("There is no page at this address");
  await loadStyle(game);
  if (signal.aborted) return;
  document.title = `${pages[name].title} · ${game.title}`;
  const body = h("div", { class: "stack" });
  redraw(root, h("div", { class: "row spread" }, h("h1", {}, game.title), navigation(game, pages)), body);
  await pages[name].show({ root: body, game, id: id || null, signal, go });
}

/** Resolves to null if the game has no pages. If their list fails or is slow, the page that links to them goes without. */
export async function pageLinks(game) {
  const pages = await Promise.race([pagesOf(game).catch(() => ({})), new Promise((giveUp) => setTimeout(giveUp, MOST_WAIT_MS, {}))]);
  return Object.keys(pages).length ? navigation(game, pages) : null;
}

function navigation(game, pages) {
  const link = (title, href) => h("a", { class: "button", href, "aria-current": `${currentPath()}/`.startsWith(`${href}/`) && "page" }, title);
  return h("nav", { class: "tabs", "aria-label": `Pages of ${game.title}` },
    game.standing && link("Arena", `/w/${game.standing}`),
    Object.entries(pages).map(([name, { title }]) => link(title, `/g/${game.name}/${name}`)));
}
