// The room that this tab is in. It outlasts a reload, and a seat in it is never given up unasked.

import { Client, PASSING, Rejected } from "./client/client.js";
import { call, session } from "./session.js";
import { io } from "./socket.js";
import { stopwatch } from "./stopwatch.js";

const NO_SEAT = ["already_started", "room_full", "not_matched", "seat_expired", "seat_lost"];
const NOT_NOW = [...PASSING, "offline"];
const MOST_LINES = 200;
const SAME_MOMENT_MS = 500;

const nowhere = () => ({ code: null, watching: false, chat: [] });
const kept = JSON.parse(sessionStorage.getItem("room"));

/** Fires `ended` when the server puts the tab out of its room, and `farewell` then says why. */
export const place = Object.assign(new EventTarget(), nowhere(), { farewell: null }, kept?.token === session.token && kept?.room);

export const isSystem = (line) => /^\[.*\]$/.test(line.owner);
export const roomPath = () => `/${place.watching ? "w" : "r"}/${place.code}`;
export const holdsSeat = () => Boolean(place.code) && !place.watching && !session.client?.view.finished;

function keep(changes) {
  const { code, watching, chat } = Object.assign(place, changes);
  sessionStorage.setItem("room", JSON.stringify({ token: session.token, room: { code, watching, chat } }));
}

function end(farewell) {
  keep({ ...nowhere(), farewell });
  place.dispatchEvent(new Event("ended"));
}

let followed;

export async function connect() {
  const client = await session.connect();
  if (client === followed) return client;
  followed = client;
  place.secondsLeft = stopwatch(client);
  let told = { at: -Infinity };
  client.on("entered", (code) => keep({ code, farewell: null }));
  client.on("chat", (line) => {
    if (isSystem(line)) told = { at: performance.now(), text: line.msg };
    keep({ chat: [...place.chat, line].slice(-MOST_LINES) });
  });
  // It carries no reason, but a departure that ends a match is told in the chat in the same moment.
  client.on("game_cancelled", () => end("players" in client.view && performance.now() - told.at < SAME_MOMENT_MS
    ? `${told.text}. Too few players remain, so the match ends with no result`
    : "You are out of that room: it was closed, or you were removed"));
  client.on("replaced", () => end("Your seat is now in another tab"));
  client.on("lost", (refusal) => end(refusal.message));
  client.on("disconnect", (reason) => reason === "io server disconnect" && keep(nowhere()));
  return client;
}

let returning;

/** The connection, back in the room that the tab was in before a reload. */
export const resume = () => (returning ??= goBack().finally(() => (returning = null)));

async function goBack() {
  const client = await connect();
  if (!place.code || client.code) return client;
  await (place.watching ? client.watch(place.code) : client.join(place.code)).catch((refusal) => {
    if (NOT_NOW.includes(refusal.code)) throw refusal;
    keep({ ...nowhere(), farewell: `You are no longer in room ${place.code}. ${refusal.message}` });
  });
  return client;
}

/** What `get_room` says of a room, asked on a socket of its own so that no seat is at stake. Null if it takes no spectator. */
export async function lookUp(code) {
  await connect();
  const scout = await Client.connect(io, location.origin, session.token);
  try {
    await scout.watch(code);
    return await scout.act("get_room");
  } catch (refusal) {
    if (["too_many_spectators", "game_error"].includes(refusal.code)) return null;
    throw refusal;
  } finally {
    scout.close();
  }
}

export async function leave() {
  if (place.code) {
    const client = await connect();
    if (!client.connected) throw new Rejected("offline", "The server cannot be reached");
    await client.leave().catch((refusal) => {
      if (PASSING.includes(refusal.code)) throw refusal;
    });
  }
  keep(nowhere());
}

async function agree({ asAnother, warning }) {
  const guest = asAnother && !session.signedIn && session.token;
  const played = guest && (await call("/api/replays?limit=1", { token: guest }).then(({ replays }) => replays.length, () => 0));
  const losses = [holdsSeat() && `your seat in room ${place.code}`, played && `the replays of ${session.name}'s matches`].filter(Boolean);
  if (losses.length && !confirm([warning, `Give up ${losses.join(", and ")}?`].filter(Boolean).join(" "))) {
    throw new Error("Nothing was changed");
  }
}

/** A connection that is in no room. A guest who gives another name becomes another guest. */
export async function startOver(name, warning) {
  const asAnother = !session.signedIn && (!session.token || name.trim() !== session.name);
  await agree({ asAnother, warning: warning ?? (asAnother && "Another name makes you another guest.") });
  const guest = asAnother && (await call("/api/guests", { body: { name } }));
  await leave();
  if (guest) session.become(guest);
  return connect();
}

/** Takes a seat, or else watches and gives the refusal of the seat. */
export async function enter(client, code, { watching, loadout }) {
  place.watching = watching;
  try {
    await (watching ? client.watch(code) : client.join(code, loadout));
  } catch (refusal) {
    place.watching = false;
    if (watching || !NO_SEAT.includes(refusal.code)) throw refusal;
    await enter(client, code, { watching: true });
    return refusal;
  }
}

export async function signIn(email, password) {
  const account = await call("/api/login", { body: { email, password } });
  await agree({ asAnother: true, warning: "Signing in makes you another player." });
  await leave();
  session.become({ ...account, account: true });
}

export async function signOut() {
  const { token } = session;
  await agree({});
  await leave().catch(() => keep(nowhere()));
  session.forget();
  await call("/api/logout", { token, body: {} });
}
