// Loads a game's own view, or the generic one.

import { h } from "./dom.js";

export async function viewOf(game) {
  const href = `/games/${game.name}/view.css`;
  if (game.view.includes("view.css") && !document.querySelector(`link[href="${href}"]`)) {
    await new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  }
  return import(game.view.includes("view.js") ? `/games/${game.name}/view.js` : "./generic.js");
}
