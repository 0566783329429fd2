// Shows the page that the address names.

import { at, currentPath } from "./address.js";
import { guardDoubleClicks, returnKeysToCanvas } from "./clicks.js";
import { attempt, button, h, hush, redraw, say } from "./dom.js";
import { resumeLastGuest, signInFromAddress } from "./identity.js";
import { showNotices } from "./notices.js";
import { connect } from "./own-rooms.js";
import { account } from "./pages/account.js";
import { gamePage } from "./pages/game.js";
import { home } from "./pages/home.js";
import { replay, replays } from "./pages/history.js";
import { leaderboards } from "./pages/leaderboards.js";
import { operator } from "./pages/operator.js";
import { recording, recordings } from "./pages/recordings.js";
import { room } from "./pages/room.js";
import { tellOfLostSeats } from "./pages/room/farewell.js";
import { signInPage, signUpPage } from "./pages/sign-in.js";
import { tournament } from "./pages/tournament.js";
import { tournaments } from "./pages/tournaments.js";
import { resumeSearch, searches } from "./search.js";
import { keepPollingSeats } from "./seat-poll.js";
import { session, sessionEvents } from "./session.js";
import { markTurnsInTitle } from "./title.js";
import { drawTournamentBanner, followTournaments } from "./tournament-banner.js";

const PAGES = {
  "": home, r: room, w: room, g: gamePage, leaderboards, operator, replays: (page) => (page.id ? replay : replays)(page),
  recordings: (page) => (page.id ? recording : recordings)(page),
  account, "sign-in": signInPage, "sign-up": signUpPage, tournaments: (page) => (page.id ? tournament : tournaments)(page),
};

// It is aborted when the page is left.
let currentPage = new AbortController();

function go(path, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", at(path));
  show();
}

async function show() {
  currentPage.abort();
  currentPage = new AbortController();
  const { signal } = currentPage;
  const [, kind, id] = currentPath().split("/");
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  drawTournamentBanner();
  try {
    // A refusal is ignored here. A page that needs the connection asks again, and shows it.
    if (session.token) await connect().catch(() => {});
    if (signal.aborted) return;
    const goUnlessLeft = (...where) => {
      if (!signal.aborted) go(...where);
    };
    if (!Object.hasOwn(PAGES, kind) || (["r", "w"].includes(kind) && !id)) throw new Error("There is no page at this address");
    await PAGES[kind]({ root, kind, id, signal, go: goUnlessLeft });
  } catch (error) {
    if (signal.aborted) return;
    if (error.code === "no_guests") return go(["r", "w"].includes(kind) ? `/sign-in?room=${id}` : "/sign-in", { replace: true });
    document.title = error.message;
    redraw(root, h("section", { class: "panel invitation" }, h("h1", {}, error.message),
      h("div", { class: "row" }, h("a", { class: "button primary", href: "/" }, "Back to the games"), button("Try again", show))));
  }
}

addEventListener("popstate", () => {
  hush();
  show();
});
sessionEvents.addEventListener("revoked", () => {
  say("You have been signed out");
  show();
});
searches.addEventListener("found", ({ detail: code }) => go(`/r/${code}`));

// The document's own links are relative to its first address, and that changes from here on.
for (const link of document.querySelectorAll("a[href], link[rel=icon]")) link.setAttribute("href", link.href);

guardDoubleClicks();
returnKeysToCanvas();
tellOfLostSeats();
keepPollingSeats();
markTurnsInTitle();
showNotices();
followTournaments(go);

addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href]:not([href^='#'], [download], [target], [rel=external])");
  if (!String(link?.href).startsWith(at("/")) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  hush();
  go(link.href);
});
// A link that differs only after its # loads no page.
addEventListener("hashchange", () => attempt(signInFromAddress)().then(show));
resumeLastGuest().then(attempt(signInFromAddress)).then(show).then(attempt(resumeSearch));
