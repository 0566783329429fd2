// Shows the page that the address names.

import { h, redraw } from "./dom.js";
import { home } from "./pages/home.js";
import { leaderboards, replay, replays } from "./pages/history.js";
import { operator } from "./pages/operator.js";
import { room } from "./pages/room.js";

const PAGES = { "": home, r: room, w: room, leaderboards, operator, replays: (page) => (page.id ? replay : replays)(page) };
let leaving = new AbortController();

function go(path, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", path);
  show();
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, kind, id] = location.pathname.split("/");
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  try {
    await PAGES[kind]({ root, kind, id, signal, go });
  } catch (error) {
    redraw(root, h("section", { class: "panel" }, h("h1", {}, error.message), h("a", { href: "/" }, "Back to the games")));
  }
}

addEventListener("popstate", show);
addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='/']:not([download], [target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});
show();
