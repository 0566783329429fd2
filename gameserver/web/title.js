// The tab's title, which says on any page when it is the player's turn.

import { enteredRooms, ownRooms, waitsForYou } from "./own-rooms.js";
import { sessionEvents } from "./session.js";

const PREFIX = "Your turn · ";
let waitsElsewhere = false;

function markTitle() {
  const plain = document.title.startsWith(PREFIX) ? document.title.slice(PREFIX.length) : document.title;
  const wanted = waitsElsewhere || enteredRooms().some(waitsForYou) ? PREFIX + plain : plain;
  if (document.title !== wanted) document.title = wanted;
}

/** For rooms that the tab has not entered, and so hears nothing of. */
export function noteTurnElsewhere(waits) {
  waitsElsewhere = waits;
  markTitle();
}

/** Pages set `document.title` as they like, and this puts the mark before it. */
export function markTurnsInTitle() {
  ownRooms.addEventListener("change", markTitle);
  sessionEvents.addEventListener("closed", markTitle);
  new MutationObserver(markTitle).observe(document.querySelector("title"), { childList: true });
}
