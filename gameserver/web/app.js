// Shows the page that the address names.

import { button, h, hush, redraw } from "./dom.js";
import { wayBack } from "./pages/door.js";
import { home } from "./pages/home.js";
import { leaderboards, replay, replays } from "./pages/history.js";
import { operator } from "./pages/operator.js";
import { room } from "./pages/room.js";
import { place, resume } from "./place.js";

const PAGES = { "": home, r: room, w: room, leaderboards, operator, replays: (page) => (page.id ? replay : replays)(page) };
let leaving = new AbortController();

function go(path, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", path);
  show();
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, kind, id] = location.pathname.split("/");
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  try {
    if (place.code) await resume().catch(() => {}); // a page that needs the room asks again, and shows the refusal
    if (!signal.aborted) await PAGES[kind]({ root, kind, id, signal, go: (...where) => signal.aborted || go(...where) });
  } catch (error) {
    redraw(root, h("section", { class: "panel" }, h("h1", {}, error.message),
      h("div", { class: "row links" }, button("Try again", show), h("a", { href: "/" }, "Back to the games"), wayBack())));
  }
}

addEventListener("popstate", show);

// The second half of a double click must not press what the next page has in that spot.
let clickedIn;
addEventListener("click", (event) => {
  if (event.detail < 2) clickedIn = leaving;
  if (clickedIn === leaving) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='/']:not([download], [target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  hush();
  go(link.getAttribute("href"));
});
show();
