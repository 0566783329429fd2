// The room that this tab is in. It is remembered across a reload, and the player is asked before a seat is given up.

import { Client, PASSING, Rejected } from "./client/client.js";
import { call, session } from "./session.js";
import { io } from "./socket.js";
import { stopwatch } from "./stopwatch.js";

const NO_SEAT_REFUSALS = ["already_started", "room_full", "not_matched", "seat_expired", "seat_lost"];
const NO_WATCH_REFUSALS = ["no_spectators", "too_many_spectators", "game_error"];
const TEMPORARY_FAILURES = [...PASSING, "offline"];
const MAX_CHAT_LINES = 200;
const MAX_WAITING_EVENTS = 200;
const SAME_MOMENT_MS = 500;

const noRoom = () => ({ code: null, watching: false, chat: [] });
const saved = JSON.parse(sessionStorage.getItem("room"));

/**
 * Fires `ended` when the server puts the tab out of its room, and `exitReason` then says why.
 * `events` are the game's, until a view takes them. The first ones come before the view has been loaded.
 */
export const currentRoom = Object.assign(new EventTarget(), noRoom(), { exitReason: null, events: [] });
if (saved && saved.token === session.token) Object.assign(currentRoom, saved.room);

export const isSystemLine = (line) => /^\[.*\]$/.test(line.owner);
export const roomPath = () => `/${currentRoom.watching ? "w" : "r"}/${currentRoom.code}`;
export const holdsSeat = () => Boolean(currentRoom.code) && !currentRoom.watching && !session.client?.view.finished;

function save(changes) {
  const { code, watching, chat } = Object.assign(currentRoom, changes);
  sessionStorage.setItem("room", JSON.stringify({ token: session.token, room: { code, watching, chat } }));
}

function end(exitReason) {
  save({ ...noRoom(), exitReason });
  currentRoom.dispatchEvent(new Event("ended"));
}

let followedClient;

export async function connect() {
  const client = await session.connect();
  if (client === followedClient) return client;
  followedClient = client;
  currentRoom.secondsLeft = stopwatch(client);
  let lastNotice = { at: -Infinity };
  client.on("entered", (code) => save({ code, exitReason: null }));
  client.on("chat", (line) => {
    if (isSystemLine(line)) lastNotice = { at: performance.now(), text: line.msg };
    save({ chat: [...currentRoom.chat, line].slice(-MAX_CHAT_LINES) });
  });
  client.on("start_game", () => (currentRoom.events = []));
  client.on("game_event", (event) => (currentRoom.events = [...currentRoom.events, event].slice(-MAX_WAITING_EVENTS)));
  client.on("game_cancelled", () => {
    // The event carries no reason. But if a departure or the rules ended the match, the chat has just announced it.
    const wasAnnounced = "players" in client.view && performance.now() - lastNotice.at < SAME_MOMENT_MS;
    if (wasAnnounced) end(`${lastNotice.text.replace(/\.$/, "")}. Your match has ended with no result`);
    else end("You are out of that room: it was closed, or you were removed");
  });
  client.on("replaced", () => end("Your seat is now in another tab"));
  client.on("lost", (refusal) => end(refusal.message));
  client.on("disconnect", (reason) => {
    if (reason === "io server disconnect") save(noRoom());
  });
  return client;
}

let rejoining;

/** Resolves to the connection, once it is back in the room that the tab was in before a reload. */
export function resume() {
  rejoining ??= rejoin().finally(() => (rejoining = null));
  return rejoining;
}

async function rejoin() {
  const client = await connect();
  if (!currentRoom.code || client.code) return client;
  const entering = currentRoom.watching ? client.watch(currentRoom.code) : client.join(currentRoom.code);
  await entering.catch((refusal) => {
    if (TEMPORARY_FAILURES.includes(refusal.code)) throw refusal;
    save({ ...noRoom(), exitReason: `You are no longer in room ${currentRoom.code}. ${refusal.message}` });
  });
  return client;
}

/**
 * Resolves to what `get_room` says of a room, or to null if the room takes no spectator.
 * It asks on a second socket, so that the tab keeps any seat that it has.
 */
export async function lookUp(code) {
  await connect();
  const visitor = await Client.connect(io, location.origin, session.token);
  try {
    await visitor.watch(code);
    return await visitor.act("get_room");
  } catch (refusal) {
    if (NO_WATCH_REFUSALS.includes(refusal.code)) return null;
    throw refusal;
  } finally {
    visitor.close();
  }
}

export async function leave() {
  if (currentRoom.code) {
    const client = await connect();
    if (!client.connected) throw new Rejected("offline", "The server cannot be reached");
    await client.leave().catch((refusal) => {
      if (PASSING.includes(refusal.code)) throw refusal;
    });
  }
  save(noRoom());
}

/** Asks the player before a seat or a guest's replays are lost, and throws if the answer is no. */
async function confirmLosses({ changesPlayer, warning }) {
  const abandonsGuest = changesPlayer && !session.signedIn && session.token;
  const losesReplays = abandonsGuest && (await hasReplays(session.token));
  const losses = [];
  if (holdsSeat()) losses.push(`your seat in room ${currentRoom.code}`);
  if (losesReplays) losses.push(`the replays of ${session.name}'s matches`);
  if (!losses.length) return;
  const question = `Give up ${losses.join(", and ")}?`;
  if (!confirm(warning ? `${warning} ${question}` : question)) throw new Error("Nothing was changed");
}

async function hasReplays(token) {
  try {
    const { replays } = await call("/api/replays?limit=1", { token });
    return replays.length > 0;
  } catch {
    return false;
  }
}

/** Resolves to a connection that is in no room. A guest who gives another name becomes another guest. */
export async function connectOutsideRoom(name, warning) {
  const changesPlayer = !session.signedIn && (!session.token || name.trim() !== session.name);
  await confirmLosses({ changesPlayer, warning: warning ?? (changesPlayer && "Another name makes you another guest.") });
  const guest = changesPlayer && (await call("/api/guests", { body: { name } }));
  await leave();
  if (guest) session.become(guest);
  return connect();
}

/** Takes a seat. If there is none, it watches instead and resolves to the refusal. */
export async function enter(client, code, { watching, loadout }) {
  currentRoom.watching = watching;
  try {
    await (watching ? client.watch(code) : client.join(code, loadout));
  } catch (refusal) {
    currentRoom.watching = false;
    if (watching || !NO_SEAT_REFUSALS.includes(refusal.code)) throw refusal;
    await enter(client, code, { watching: true }).catch((second) => {
      // The player asked for a seat, so why there is none matters more than why they cannot watch.
      throw NO_WATCH_REFUSALS.includes(second.code) ? refusal : second;
    });
    return refusal;
  }
}

export async function signIn(email, password) {
  const account = await call("/api/login", { body: { email, password } });
  await confirmLosses({ changesPlayer: true, warning: "Signing in makes you another player." });
  await leave();
  session.become({ ...account, account: true });
}

export async function signOut() {
  const { token } = session;
  await confirmLosses({});
  await leave().catch(() => save(noRoom()));
  session.forget();
  await call("/api/logout", { token, body: {} });
}
