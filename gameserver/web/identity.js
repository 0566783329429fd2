// Becoming another player. A guest is asked first if that would cost them a seat, a rating or their replays.

import { isInOtherTab } from "./other-tabs.js";
import { connect, heldSeats, insist, leave } from "./own-rooms.js";
import { forgetGuest, isNewTab, knownGuests, lastAccount } from "./players.js";
import { call, session } from "./session.js";

/** A new tab goes on as the browser's last guest. If that guest is in another tab, the two can play each other instead. */
export async function resumeLastGuest() {
  const [guest] = knownGuests();
  if (isNewTab() && guest && !(await isInOtherTab(guest.token))) session.become(guest);
}

/** Resolves to null for a guest whose token has expired, who has nothing left to lose. */
async function belongings() {
  const { token } = session;
  const asked = [heldSeats(), call("/api/me/ratings", { token }), call("/api/replays?limit=1", { token })];
  try {
    const [seats, { ratings }, { replays }] = await Promise.all(asked);
    return { seats, ratings, replays, codes: seats.filter(({ phase }) => phase !== "finished").map(({ room }) => room) };
  } catch (refusal) {
    if (refusal.code === "unauthorized") return null;
    throw refusal;
  }
}

/** Throws if the guest says no. Gives a function that gives up their seats, in which others would otherwise wait. */
function confirmLosses(warning, owned) {
  if (!owned) return () => {};
  const { seats, ratings, replays, codes } = owned;
  const losses = [];
  if (codes.length) losses.push(codes.length > 1 ? `your seats in rooms ${codes.join(", ")}` : `your seat in room ${codes[0]}`);
  if (ratings.length) losses.push("your ratings");
  if (replays.length) losses.push(`the replays of ${session.name}'s matches`);
  if (losses.length) insist(`${warning} Give up ${losses.join(", and ")}?`);
  return () => Promise.all(seats.map(({ room }) => leave(room)));
}

const isGuest = () => Boolean(session.token) && !session.signedIn;

/** Resolves to the connection. A guest who gives another name is renamed. One who has a seat becomes another guest. */
export async function connectAs(name) {
  if (session.signedIn || (session.token && name.trim() === session.name)) return connect();
  const owned = isGuest() && (await belongings());
  if (owned && !owned.codes.length) {
    const renamed = await call("/api/me/name", { token: session.token, body: { name } });
    session.update({ name: renamed.name });
  } else {
    const giveUpSeats = confirmLosses("Another name makes you another guest.", owned);
    const guest = await call("/api/guests", { body: { name } });
    await giveUpSeats();
    session.become(guest);
  }
  return connect();
}

export async function signIn(email, password) {
  const account = await call("/api/login", { body: { email, password } });
  const giveUpSeats = confirmLosses("Signing in makes you another player.", isGuest() && (await belongings()));
  await giveUpSeats();
  await becomeAccount(account);
}

/** The tabs of one account share a token, since a new password ends every token but the one that has set it. */
async function becomeAccount({ name, token }) {
  const known = lastAccount();
  const isShared = known?.name === name && (await call("/api/me", { token: known.token }).catch(() => null))?.name === name;
  if (isShared) await call("/api/logout", { token, body: {} });
  session.become({ name, token: isShared ? known.token : token, account: true });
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
