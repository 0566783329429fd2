// Tells somebody why they are out of a room.

import { button, h, say } from "../../dom.js";
import { showsRoom } from "../../other-tabs.js";
import { ownRooms } from "../../own-rooms.js";
import { departure } from "./seats.js";

const REASONS = {
  left: "You have left this room",
  idle: "You lost your seat, because you did not play for too long",
  away: "You lost your seat, because you were away for too long",
  kicked: "The leader has removed you from this room",
  removed: "The operator has removed you from this room",
  banned: "The operator has banned this account",
  too_few: "The match has ended with no result, because too few players remain",
  forfeit: "You win, because your opponent has not come or is out",
  aborted: "The game has ended the match with no result",
  matched: "This lobby has found a match, and its players have gone there",
  closed: "This room has closed",
  expired: "This room has closed, because nobody played in it for too long",
  game_error: "The game has failed, so the match cannot go on",
  set_aside: "This room is paused, because the server cannot run it now",
};
const SPECTATORS_REASONS = { removed: "This room no longer takes spectators", forfeit: "A player has lost by forfeit" };
// After these the room may go on.
export const OUT_ALONE = ["left", "idle", "away", "kicked", "removed"];

/** Whoever is out for such a reason can have no seat in that room again. */
export const isBarred = (gone) => ["kicked", "removed"].includes(gone);
export const whyOut = (gone) => REASONS[gone];

/** For a player who is put out of a room while they look at another page. */
export function tellOfLostSeats() {
  ownRooms.addEventListener("unseated", ({ detail: { code, document } }) => {
    const isNews = !["left", "matched"].includes(document.gone) && document.phase !== "finished";
    if (isNews && !showsRoom(code)) say(`Room ${code}: ${whyOut(document.gone)}`);
  });
}

/** Without `watch`, there is nothing left to watch. `enterAgain` is for a room that is set aside. */
export function farewell({ gone, seats }, wasSeated, watch, enterAgain) {
  if (!gone) return null;
  const leavers = ["too_few", "forfeit"].includes(gone) ? seats.filter((seat) => seat.gone) : [];
  return h("section", { class: "panel farewell", id: "farewell", role: "alert" },
    h("h2", {}, (!wasSeated && SPECTATORS_REASONS[gone]) || whyOut(gone)),
    leavers.length > 0 && h("p", {}, leavers.map((seat) => `${seat.name} ${departure(seat)}. `)),
    gone === "set_aside" && h("p", {}, "Its seats are kept. If it runs again, this page takes you back to yours."),
    h("div", { class: "row" },
      gone === "set_aside" && button("Try again", enterAgain, { class: "primary" }),
      watch && button("Watch the rest", watch, { class: "primary" }),
      h("a", { class: "button", href: "/" }, "Back to the games")));
}
