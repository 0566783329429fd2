// Becoming another player. A guest is asked first if that would cost them a seat or their replays.

import { connect, heldSeats, insist, leave } from "./own-rooms.js";
import { forgetGuest } from "./players.js";
import { call, session } from "./session.js";

/** Throws if the guest says no. Resolves to a function that gives up their seats, in which others would otherwise wait. */
async function confirmLosses(warning) {
  if (session.signedIn || !session.token) return () => {};
  // A guest whose token has expired has nothing left to lose.
  const [seats, { replays }] = await Promise.all([heldSeats(), call("/api/replays?limit=1", { token: session.token })])
    .catch((refusal) => (refusal.code === "unauthorized" ? [[], { replays: [] }] : Promise.reject(refusal)));
  const codes = seats.filter(({ phase }) => phase !== "finished").map(({ room }) => room);
  const losses = [];
  if (codes.length) losses.push(codes.length > 1 ? `your seats in rooms ${codes.join(", ")}` : `your seat in room ${codes[0]}`);
  if (replays.length) losses.push(`the replays of ${session.name}'s matches`);
  if (losses.length) insist(`${warning} Give up ${losses.join(", and ")}?`);
  return () => Promise.all(seats.map(({ room }) => leave(room)));
}

/** Resolves to the connection. A guest who gives another name becomes another guest. */
export async function connectAs(name) {
  if (!session.signedIn && (!session.token || name.trim() !== session.name)) {
    const giveUpSeats = await confirmLosses("Another name makes you another guest.");
    const guest = await call("/api/guests", { body: { name } });
    await giveUpSeats();
    session.become(guest);
  }
  return connect();
}

export async function signIn(email, password) {
  const account = await call("/api/login", { body: { email, password } });
  const giveUpSeats = await confirmLosses("Signing in makes you another player.");
  await giveUpSeats();
  session.become({ ...account, account: true });
}

/**
 * The operator's site sends its user to any page with `#jwt=TOKEN`, which no server or log is told of.
 * Anybody could send such a link of their own, so a guest is asked before they are taken into its account.
 */
export async function signInFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("jwt");
  if (token === null) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  const guest = session.signedIn ? null : session.token;
  const bringsGuest = guest && confirm(`You are signing in. If the account is new here, shall it keep all that you have as ${session.name}?`);
  const account = await call("/api/login/jwt", { token: bringsGuest && guest, body: { token } });
  if (bringsGuest && (await call("/api/me", { token: guest }).catch(() => ({}))).issuer) forgetGuest(guest);
  session.become({ ...account, account: true });
}

/** The account keeps its seats. */
export async function signOut() {
  const { token } = session;
  session.forget();
  await call("/api/logout", { token, body: {} });
}
