// The search for a public match. One tab runs it and takes it up again after a reload. The player's other tabs show it too.

import { button, h, patch, say } from "./dom.js";
import { showsRoom } from "./other-tabs.js";
import { connect, follow, heldSeats, ownRooms } from "./own-rooms.js";
import { session, sessionEvents } from "./session.js";
import { ownKey, tabStorage } from "./storage.js";

const PARTY_FOLLOW_MS = 10_000;
const otherTabs = new BroadcastChannel(ownKey("search"));
/** Fires `found`, with the room's code as `detail`, in every tab that showed the search. */
export const searches = new EventTarget();

let shownSearch = null;
let ownSearch = null;

const tell = (type, search, code = null, token = session.token) => otherTabs.postMessage({ type, search, code, token });

function show(search) {
  shownSearch = search;
  const banner = document.getElementById("search");
  banner.hidden = !search;
  patch(banner, search && [h("span", { class: "pulse" }), h("span", {}, `Looking for a match of ${search.title}…`),
    button("Cancel", stopSearch, { class: "slim" })]);
}

function end(search, code) {
  if (shownSearch?.id !== search.id) return;
  show(null);
  if (code) searches.dispatchEvent(new CustomEvent("found", { detail: code }));
}

export async function stopSearch() {
  if (ownSearch) await session.client?.stopSearching();
  else if (shownSearch) {
    tell("stop", shownSearch);
    show(null);
  }
}

export async function startSearch(game, options, loadout) {
  await stopSearch();
  const earlierRooms = (await heldSeats()).map(({ room }) => room);
  run({ id: Math.random(), game: game.name, title: game.title, options, loadout, earlierRooms }, await connect());
}

async function run(search, connection) {
  // The tab may be another player by the time that the search ends.
  const { token } = session;
  ownSearch = search;
  tabStorage.setItem("search", JSON.stringify({ search, token }));
  show(search);
  tell("began", search);
  let code = null;
  try {
    code = follow(await connection.search(search.game, search.options, search.loadout)).code;
  } catch (refusal) {
    // `offline` means that the tab has closed its connection, to become another player. A sign-out has its own notice.
    if (!["search_stopped", "offline", "unauthorized"].includes(refusal.code)) say(refusal.message);
  }
  ownSearch = null;
  tabStorage.removeItem("search");
  tell("ended", search, code, token);
  end(search, code);
}

/** Call it once, when the tab has loaded. */
export async function resumeSearch() {
  const saved = JSON.parse(tabStorage.getItem("search"));
  if (!saved || saved.token !== session.token) return tell("ask");
  const { search } = saved;
  const isNew = ({ room, game }) => game === search.game && !search.earlierRooms.includes(room);
  const connection = await connect();
  // A match may have been found as the page went away.
  for (const { room: code } of (await heldSeats()).filter(isNew)) {
    if (!follow(await connection.rejoin(code)).document.public) continue;
    tabStorage.removeItem("search");
    show(search);
    return end(search, code);
  }
  run(search, connection);
}

otherTabs.onmessage = ({ data: { type, search, code, token } }) => {
  if (!token || token !== session.token) return;
  if (type === "began") show(search);
  else if (type === "ended") end(search, code);
  else if (type === "ask" && ownSearch) tell("began", ownSearch);
  else if (type === "stop" && ownSearch?.id === search.id) stopSearch();
};

// A party's lobby lets its player go just before the match comes. The lobby's own page follows by itself.
ownRooms.addEventListener("unseated", ({ detail: lobby }) => {
  if (lobby.document.gone !== "matched" || showsRoom(lobby.code)) return;
  const followParty = ({ detail: match }) => searches.dispatchEvent(new CustomEvent("found", { detail: match.code }));
  ownRooms.addEventListener("seated", followParty, { once: true, signal: AbortSignal.timeout(PARTY_FOLLOW_MS) });
});

sessionEvents.addEventListener("closed", () => show(null));

// The socket goes with the page, and the search with the socket.
addEventListener("pagehide", () => ownSearch && tell("ended", ownSearch));
