// Loads a game's own view, or the generic one, and the form for a player's loadout.

import { h } from "./dom.js";
import { form } from "./generic.js";

export async function viewOf(game) {
  const href = `/games/${game.name}/view.css`;
  if (game.view.includes("view.css") && !document.querySelector(`link[href="${href}"]`)) {
    await new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  }
  return import(game.view.includes("view.js") ? `/games/${game.name}/view.js` : "./generic.js");
}

export const takesLoadout = (game) => Object.keys(game.loadout.properties ?? {}).length > 0;

/** The view's own choices, or else a form from the schema. */
export async function loadoutForm(game) {
  const offered = takesLoadout(game) && (await (await viewOf(game)).loadouts?.());
  if (!offered) return form(game.loadout);
  const select = h("select", {}, offered.map(({ label }) => h("option", {}, label)));
  return { elements: [h("label", {}, "Bring", select)], read: () => offered[select.selectedIndex].value };
}
