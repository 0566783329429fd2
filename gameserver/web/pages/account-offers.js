// What the first page and an invitation offer beside the name: signing in, or going on as an earlier guest.

import { button, h } from "../dom.js";
import { forgetGuest, knownGuests } from "../players.js";
import { call, session, waysIn } from "../session.js";

/** With the `code` of an invitation, each link leads back to that room. */
export async function accountLinks(code = null) {
  if (session.signedIn) return h("p", { class: "dim" }, "You are signed in. ", h("a", { href: "/account" }, "Your account"));
  const [query, ways] = [code ? `?room=${code}` : "", await waysIn()];
  return h("p", { class: "dim" }, h("a", { href: `/sign-in${query}` }, "Sign in"),
    ways.sign_up && [", or ", h("a", { href: `/sign-up${query}` }, "sign up")],
    session.token || ways.guests ? " to keep your name and rating." : " to play.");
}

/** Resolves to a button for each guest that this tab could go on as. With a `code`, only seats in that room count. */
export async function guestOffers(go, code = null) {
  if (session.signedIn) return [];
  return (await earlierGuests(code)).map(({ guest, rooms }) =>
    button(`Go on as ${guest.name}${rooms.length ? `, in room ${rooms.join(", ")}` : ""}`, () => {
      session.become(guest);
      go(rooms.length === 1 ? `/r/${rooms[0]}` : "/", { replace: Boolean(code) });
    }, { class: rooms.length > 0 && "primary" }));
}

/** The browser's other guests who have a seat to return to. The latest is also offered if this tab has no player, or a namesake. */
async function earlierGuests(code) {
  const others = knownGuests().filter(({ token }) => token !== session.token);
  const found = (await Promise.all(others.map((guest) => withRooms(guest, code)))).filter(Boolean);
  return found.filter(({ guest, rooms }, index) => rooms.length > 0 || (index === 0 && (!session.token || guest.name === session.name)));
}

async function withRooms(guest, code) {
  try {
    const { rooms } = await call("/api/me/rooms", { token: guest.token });
    return { guest, rooms: rooms.filter(({ room, phase }) => (code ? room === code : phase !== "finished")).map(({ room }) => room) };
  } catch (refusal) {
    // A banned guest is kept, since the ban may end.
    if (refusal.code === "unauthorized") forgetGuest(guest.token);
    return null;
  }
}
