// Shows the page that the address names.

import { guardDoubleClicks, returnKeysToCanvas } from "./clicks.js";
import { button, h, hush, redraw } from "./dom.js";
import { returnLink } from "./pages/invitation.js";
import { home } from "./pages/home.js";
import { leaderboards, replay, replays } from "./pages/history.js";
import { operator } from "./pages/operator.js";
import { room } from "./pages/room.js";
import { currentRoom, resume } from "./current-room.js";

const PAGES = { "": home, r: room, w: room, leaderboards, operator, replays: (page) => (page.id ? replay : replays)(page) };

// It is aborted when the page is left.
let currentPage = new AbortController();

function go(path, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", path);
  show();
}

async function show() {
  currentPage.abort();
  currentPage = new AbortController();
  const { signal } = currentPage;
  const [, kind, id] = location.pathname.split("/");
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  try {
    // A refusal is ignored here. A page that needs the room asks again, and shows it.
    if (currentRoom.code) await resume().catch(() => {});
    if (signal.aborted) return;
    const goUnlessLeft = (...where) => {
      if (!signal.aborted) go(...where);
    };
    await PAGES[kind]({ root, kind, id, signal, go: goUnlessLeft });
  } catch (error) {
    redraw(root, h("section", { class: "panel" }, h("h1", {}, error.message),
      h("div", { class: "row links" }, button("Try again", show), h("a", { href: "/" }, "Back to the games"), returnLink())));
  }
}

addEventListener("popstate", show);

guardDoubleClicks();
returnKeysToCanvas();

addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='/']:not([download], [target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  hush();
  go(link.getAttribute("href"));
});
show();
