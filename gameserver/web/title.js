// The tab's title, which says on any page when it is the player's turn.

import { enteredRooms, ownRooms, waitsForYou } from "./own-rooms.js";
import { polledSeats, seatPoll } from "./seat-poll.js";
import { session, sessionEvents } from "./session.js";

const PREFIX = "Your turn · ";

function markTitle() {
  const plain = document.title.startsWith(PREFIX) ? document.title.slice(PREFIX.length) : document.title;
  const waitsElsewhere = polledSeats().some((seat) => seat.your_turn && !session.client?.rooms.has(seat.room));
  const wanted = waitsElsewhere || enteredRooms().some(waitsForYou) ? PREFIX + plain : plain;
  if (document.title !== wanted) document.title = wanted;
}

/** Pages set `document.title` as they like, and this puts the mark before it. */
export function markTurnsInTitle() {
  ownRooms.addEventListener("change", markTitle);
  seatPoll.addEventListener("change", markTitle);
  sessionEvents.addEventListener("closed", markTitle);
  new MutationObserver(markTitle).observe(document.querySelector("title"), { childList: true });
}
