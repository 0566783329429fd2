// The player's seats in all rooms. The tab hears nothing of rooms that it has not entered, so it keeps asking.

import { heldSeats, ownRooms } from "./own-rooms.js";
import { session } from "./session.js";

const POLL_SECONDS = 10;

/** Fires `change` after each answer. */
export const seatPoll = new EventTarget();

let latest = { token: null, seats: [] };

/** What `heldSeats` gave last. */
export const polledSeats = () => (latest.token === session.token ? latest.seats : []);

export async function pollSeats() {
  const { token } = session;
  // The banner tells of a lost connection, and the seats stay as they were.
  const seats = await heldSeats().catch((refusal) => (refusal.code === "offline" ? polledSeats() : []));
  latest = { token, seats };
  seatPoll.dispatchEvent(new Event("change"));
}

export function keepPollingSeats() {
  ownRooms.addEventListener("seated", pollSeats);
  ownRooms.addEventListener("unseated", ({ detail: { code } }) => {
    latest.seats = latest.seats.filter(({ room }) => room !== code);
  });
  setInterval(() => session.client?.connected && pollSeats(), 1000 * POLL_SECONDS);
}
