// Loads a game's own view or the generic one, its own pages, and the form for a player's loadout.

import { at } from "./address.js";
import { h } from "./dom.js";
import { form } from "./forms.js";

export async function loadStyle(game) {
  const href = at(`/games/${game.name}/view.css`);
  if (game.view.includes("view.css") && !document.querySelector(`link[href="${href}"]`)) {
    await new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  }
}

export async function viewOf(game) {
  await loadStyle(game);
  return import(game.view.includes("view.js") ? at(`/games/${game.name}/view.js`) : "./generic.js");
}

/** Resolves to the game's own pages: `{title, show}` by name. */
export async function pagesOf(game) {
  if (!game.view.includes("view-pages.js")) return {};
  return (await import(at(`/games/${game.name}/view-pages.js`))).default();
}

/** The actions that need no turn and no field. The page gives each a button, unless the view does. */
export const plainActionsOf = (game, view) => (view.drawsAllActions ? [] : game.anytime.filter((event) => !game.actions[event].required.length));

export const takesLoadout = (game) => Object.keys(game.loadout.properties ?? {}).length > 0;

/** The view's own choices, or else a form from the schema. */
export async function loadoutForm(game) {
  const offered = takesLoadout(game) && (await (await viewOf(game)).loadouts?.());
  if (!offered) return form(game.loadout);
  const select = h("select", {}, offered.map(({ label }) => h("option", {}, label)));
  // The server's copy of a loadout also has the fields that were left to their defaults.
  const isPartOf = (loadout, value) => Object.entries(value).every(([key, part]) => JSON.stringify(loadout?.[key]) === JSON.stringify(part));
  const fill = (loadout) => (select.selectedIndex = Math.max(0, offered.findIndex(({ value }) => value && isPartOf(loadout, value))));
  return { elements: [h("label", { class: "field" }, h("span", {}, "Bring"), select)], readChecked: () => offered[select.selectedIndex].value, fill };
}
