// On any other page, it leads an entrant to their tournament's next match, or back to its table.

import { currentPath } from "./address.js";
import { h, patch } from "./dom.js";
import { isSeated, ownRooms } from "./own-rooms.js";
import { isArranged } from "./pages/room/seats.js";
import { polledSeats, seatPoll } from "./seat-poll.js";
import { call, session, sessionEvents } from "./session.js";

const banner = h("p", { id: "tournament", role: "status", hidden: true });
// The codes of the seats that have been asked about. A player who has only rooms of their own costs no more requests.
const asked = new Set();
// The codes of the rooms in which this tab has lost its seat, so that it need not wait to be told that they are over.
const lost = new Set();
// The tournament in which this tab has seen the player play, as `/api/me/tournaments` has it.
let followed = null;

const documentOf = (code) => session.client?.rooms.get(code)?.document;
const isOver = (code) => (documentOf(code) ? Boolean(documentOf(code).result || documentOf(code).gone) : lost.has(code));

async function ask(codes) {
  if (!session.token || (followed?.phase !== "playing" && codes.every((code) => asked.has(code)))) return;
  const answer = await call("/api/me/tournaments", { token: session.token }).catch(() => null);
  if (!answer) return;
  codes.forEach((code) => asked.add(code));
  followed = answer.tournaments.find(({ room }) => room) ?? answer.tournaments.find(({ id }) => id === followed?.id);
  drawTournamentBanner();
}

/** Call it when another page is shown. */
export function drawTournamentBanner() {
  const [, kind, id] = currentPath().split("/");
  const hasMatch = Boolean(followed?.room) && !isOver(followed.room);
  const isNeeded = hasMatch ? id !== followed.room : kind === "r" && (isOver(id) || !documentOf(id));
  banner.hidden = !followed || !isNeeded || (kind === "tournaments" && id === String(followed.id));
  if (banner.hidden) return;
  patch(banner, h("bdi", {}, followed.name), hasMatch
    ? [": your match is ready. ", h("a", { href: `/r/${followed.room}` }, "Play your match")]
    : [": ", h("a", { href: `/tournaments/${followed.id}` }, "Back to the tournament")]);
}

/** A realtime match runs as soon as the socket is in its room, so it cannot wait for a click on the banner. */
async function goToRealtimeMatch(room, go) {
  if (room.document.tick_seconds === null || !isArranged(room.document)) return;
  await ask([room.code]);
  const [, kind, id] = currentPath().split("/");
  const isPlayingThere = kind === "r" && documentOf(id)?.phase === "playing";
  if (followed?.room === room.code && id !== room.code && isSeated(room) && !isPlayingThere) go(`/r/${room.code}`);
}

export function followTournaments(go) {
  document.querySelector(".banners").append(banner);
  seatPoll.addEventListener("change", () => ask(polledSeats().map(({ room }) => room)));
  ownRooms.addEventListener("seated", ({ detail: room }) => goToRealtimeMatch(room, go));
  ownRooms.addEventListener("unseated", ({ detail: room }) => lost.add(room.code));
  ownRooms.addEventListener("change", drawTournamentBanner);
  sessionEvents.addEventListener("closed", () => {
    followed = null;
    drawTournamentBanner();
  });
}
