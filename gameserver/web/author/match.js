// The page's match: a guest and a connection for each seat and for the spectator. The tab remembers it across a reload.

import { serverUrl } from "/static/address.js";
import { Connection } from "/static/client/index.js";
import { io } from "/static/socket.js";
import { tabStorage } from "/static/storage.js";
import { recordOf } from "/static/table.js";

const STORED = "author's match";

/** `{game, players, options, code, tokens}`, or null. The spectator's token is the last. */
export const storedMatch = () => JSON.parse(tabStorage.getItem(STORED));

let connections = [];

/** The server restarts whenever a file is saved. Loading the page again picks up the new view and the new schemas too. */
function follow(opened) {
  for (const connection of connections) connection.close();
  connections = opened;
  opened[0].on("disconnect", (reason) => (document.getElementById("connection").hidden = reason === "io client disconnect"));
  opened[0].on("connect", () => location.reload());
}

/** Resolves to each viewer's room. */
export async function startMatch(game, players, options) {
  const names = [...Array.from({ length: players }, (_, seat) => `Player ${seat + 1}`), "Spectator"];
  const opened = await Promise.all(names.map((name) => Connection.guest(io, serverUrl, name)));
  const rooms = [];
  try {
    rooms.push(await opened[0].create(game, options).then(recorded));
    const { code } = rooms[0];
    for (const connection of opened.slice(1, -1)) rooms.push(await connection.join(code).then(recorded));
    await rooms[0].send("start_game");
    rooms.push(await watch(opened.at(-1), code));
  } catch (error) {
    await leaveRooms(opened);
    for (const connection of opened) connection.close();
    throw error;
  }
  await leaveRooms(connections);
  follow(opened);
  const tokens = opened.map(({ token }) => token);
  tabStorage.setItem(STORED, JSON.stringify({ game, players, options, code: rooms[0].code, tokens }));
  return rooms.filter(Boolean);
}

/** Resolves to the rooms of the viewers who are still in the match. If none is, it throws the first refusal. */
export async function resumeMatch({ code, tokens }) {
  follow(await Promise.all(tokens.map((token) => Connection.connect(io, serverUrl, token))));
  const entries = connections.map((connection) => (connection === connections.at(-1) ? watch(connection, code) : connection.rejoin(code).then(recorded)));
  const outcomes = await Promise.allSettled(entries);
  const rooms = outcomes.map(({ value }) => value).filter(Boolean);
  if (!rooms.length) throw outcomes[0].reason;
  return rooms;
}

/** Keeps a connection open while there is no match, only to learn of the next restart. */
export async function awaitRestart() {
  if (!connections.length) follow([await Connection.guest(io, serverUrl, "Spectator")]);
}

/** The first events come before the view has been loaded. */
function recorded(room) {
  if (room) recordOf(room);
  return room;
}

/** Resolves to null if the game's policy takes no spectators. */
const watch = (connection, code) => connection.watch(code).then(recorded, (refusal) => {
  if (refusal.code !== "no_spectators") throw refusal;
  return null;
});

const leaveRooms = (some) => Promise.allSettled(some.flatMap(({ rooms }) => [...rooms.values()].map((room) => room.leave())));
