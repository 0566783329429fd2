// On any other page, it leads an entrant to their tournament's next match, or back to its table.

import { currentPath } from "./address.js";
import { h, patch } from "./dom.js";
import { enteredRooms, ownRooms } from "./own-rooms.js";
import { polledSeats, seatPoll } from "./seat-poll.js";
import { call, session, sessionEvents } from "./session.js";

const banner = h("p", { id: "tournament", role: "status", hidden: true });
// The codes of the seats that have been asked about. A player who has only rooms of their own costs no more requests.
const asked = new Set();
// The tournament in which this tab has seen the player play, as `/api/me/tournaments` has it.
let followed = null;

async function ask() {
  const codes = polledSeats().map(({ room }) => room);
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
  const isOver = (code) => enteredRooms().some((room) => room.code === code && (room.document.result || room.document.gone));
  const hasMatch = Boolean(followed?.room) && !isOver(followed.room);
  const isNeeded = hasMatch ? id !== followed.room : kind === "r" && (isOver(id) || !session.client?.rooms.has(id));
  banner.hidden = !followed || !isNeeded || (kind === "tournaments" && id === String(followed.id));
  if (banner.hidden) return;
  patch(banner, h("bdi", {}, followed.name), hasMatch
    ? [": your match is ready. ", h("a", { href: `/r/${followed.room}` }, "Play your match")]
    : [": ", h("a", { href: `/tournaments/${followed.id}` }, "Back to the tournament")]);
}

export function followTournaments() {
  document.querySelector(".banners").append(banner);
  seatPoll.addEventListener("change", ask);
  ownRooms.addEventListener("change", drawTournamentBanner);
  sessionEvents.addEventListener("closed", () => {
    followed = null;
    drawTournamentBanner();
  });
}
