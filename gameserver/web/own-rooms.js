// The rooms that this tab is in. It returns to its seats after a reload, whichever page is open.

import { serverUrl } from "./address.js";
import { Connection } from "./client/index.js";
import { call, session } from "./session.js";
import { io } from "./socket.js";
import { tabStorage } from "./storage.js";
import { recordOf } from "./table.js";

const NO_WATCH_REFUSALS = ["no_spectators", "too_many_spectators", "game_error"];

/**
 * Fires `change` when any of the tab's rooms changes. With the room as `detail`, it fires `seated` when one comes unasked,
 * and `unseated` when a seat is gone.
 */
export const ownRooms = new EventTarget();

export const enteredRooms = () => [...(session.client?.rooms.values() ?? [])];
export const isSeated = (room) => room.document.you !== null && !room.document.gone;
export const waitsForYou = ({ document }) => document.prompt !== null && document.paused_by === null;
export const roomPath = (room) => `/${isSeated(room) ? "r" : "w"}/${room.code}`;

const followedRooms = new WeakSet();

/** Every room that the connection gives must pass through this at once. */
export function follow(room) {
  if (followedRooms.has(room)) return room;
  followedRooms.add(room);
  recordOf(room);
  let wasSeated = isSeated(room);
  room.on("change", () => {
    if (wasSeated && room.document.gone) ownRooms.dispatchEvent(new CustomEvent("unseated", { detail: room }));
    wasSeated = isSeated(room);
    noteChange();
  });
  noteChange();
  return room;
}

function noteChange() {
  const codes = enteredRooms().filter(isSeated).map(({ code }) => code);
  tabStorage.setItem("rooms", JSON.stringify({ token: session.token, codes }));
  ownRooms.dispatchEvent(new Event("change"));
}

function rememberedCodes() {
  const saved = JSON.parse(tabStorage.getItem("rooms"));
  return saved && saved.token === session.token ? saved.codes : [];
}

const returns = new WeakMap();

/** Resolves to the connection, once it is back at the seats that the tab had before a reload. */
export async function connect() {
  const connection = await session.connect();
  if (!returns.has(connection)) {
    connection.on("room", (room) => ownRooms.dispatchEvent(new CustomEvent("seated", { detail: follow(room) })));
    // A refusal is ignored here. The room's own page asks again, and says why.
    returns.set(connection, Promise.allSettled(rememberedCodes().map((code) => connection.rejoin(code).then(follow))));
  }
  await returns.get(connection);
  return connection;
}

/** Resolves to `{room, game, phase, your_turn}` for each seat of the player, whichever tab took it. */
export async function heldSeats() {
  return session.token ? (await call("/api/me/rooms", { token: session.token })).rooms : [];
}

/** Resolves to the spectators' document, or to null if the room takes no spectator. */
export async function lookUp(code) {
  await connect();
  // The tab's own socket may be in a realtime room, and could then not look at another.
  const visitor = await Connection.connect(io, serverUrl, session.token);
  try {
    return (await visitor.watch(code)).document;
  } catch (refusal) {
    if (NO_WATCH_REFUSALS.includes(refusal.code)) return null;
    throw refusal;
  } finally {
    visitor.close();
  }
}

export async function leave(code) {
  const room = session.client?.rooms.get(code);
  if (room && session.client.connected) await room.leave();
  else await call(`/api/rooms/${code}/leave`, { token: session.token, body: {} });
}

/** A socket can be in one realtime room. Before it enters another, the player is asked to give up the first. */
export async function makeWayFor(game, code = null) {
  if (game?.kind !== "realtime") return;
  for (const room of enteredRooms()) {
    const { tick_seconds: tickSeconds, phase } = room.document;
    if (tickSeconds === null || phase === "finished" || room.code === code) continue;
    if (isSeated(room)) insist(`You can be in one realtime room at a time. Give up your seat in room ${room.code}?`);
    await leave(room.code);
  }
}

export function insist(question) {
  if (!confirm(question)) throw new Error("Nothing was changed");
}
