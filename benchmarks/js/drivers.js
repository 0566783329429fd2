// Each server's wire format, spoken by hand so that the generator stays light and equal for all.
// `hands` gives `move(number)`, and `hear()` counts each update and acknowledgement. `walk` seats one room.

import { once } from "node:events";
import WebSocket from "ws";

async function post(url, body) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${url}: ${await reply.text()}`);
  return reply.json();
}

function open(url) {
  const socket = new WebSocket(url.replace("http", "ws"), { perMessageDeflate: false, skipUTF8Validation: true });
  return socket.on("close", (code) => {
    throw new Error(`${url} closed with ${code}`);
  });
}

/** A Socket.IO connection. Packets go to its `hear`, which may be replaced. */
async function socketIo(url, handshake) {
  const socket = open(`${url}/socket.io/?EIO=4&transport=websocket`);
  socket.on("message", (data) => (data.length === 1 ? socket.send("3") : socket.hear(data.latin1Slice())));
  socket.until = (start) => new Promise((heard) => (socket.hear = (text) => text.startsWith(start) && heard(text)));
  socket.ask = (text, start) => (socket.send(text), socket.until(start));
  await socket.until("0");
  await socket.ask(handshake, "40");
  return socket;
}

async function call(socket, ...event) {
  const answer = await socket.ask(`420${JSON.stringify(event)}`, "430");
  if (answer.includes('"error"')) throw new Error(answer);
  return JSON.parse(answer.slice(3))[0];
}

/** With `via`, every player then moves to that other node, which has to relay. */
async function ourRoom({ url, via }, game, size) {
  const handshakes = [], sockets = [];
  for (let seat = 0; seat < size; seat++) {
    handshakes.push(`40${JSON.stringify({ token: (await post(`${url}/api/guests`, { name: `p${seat}` })).token })}`);
    sockets.push(await socketIo(url, handshakes[seat]));
  }
  await call(sockets[0], "create_game", { game });
  const { code } = await call(sockets[0], "get_room");
  for (const socket of sockets.slice(1)) await call(socket, "join", code);
  await call(sockets[0], "start_game");
  for (let seat = 0; via && seat < size; seat++) {
    const old = sockets[seat];
    await call((sockets[seat] = await socketIo(via, handshakes[seat])), "join", code);
    old.removeAllListeners("close").close();
  }
  for (const socket of sockets) await call(socket, "get_room"); // so that nothing is still on its way
  return sockets;
}

/**
 * Sends what our clients' `Netcode` does: inputs with a number and the fractional tick on the screen, a confirmation of
 * each whole snapshot and of every fourth tick, and a ping each second. The bytes of every event count.
 */
function walkAsOurClient(socket, player, read) {
  let seq = 0, tick = 0, heardAt = 0, pingedAt = -Infinity, otherBytes = 0;
  const hear = player((dx, dy) => {
    const seen = Math.max(0, tick - 2 + Math.min(2, (performance.now() - heardAt) / 50));
    socket.send(`42["input",{"dx":${dx},"dy":${dy},"seq":${++seq},"seen":${Math.round(seen * 1000) / 1000}}]`);
  });
  socket.hear = (text) => {
    if (!text.startsWith('42["snapshot"')) {
      if (!text.startsWith('42["pong"')) throw new Error(text);
      otherBytes += text.length;
      return;
    }
    const snapshot = read(text), isNewPeriod = snapshot.tick >> 2 !== tick >> 2;
    [tick, heardAt] = [snapshot.tick, performance.now()];
    if (isNewPeriod || snapshot.isWhole) socket.send(`42["confirm",${tick}]`);
    if (heardAt >= pingedAt + 1000) socket.send(`42["ping",${(pingedAt = heardAt) / 1000}]`);
    hear(text.length + otherBytes);
    otherBytes = 0;
  };
}

const ours = {
  replies: 5,
  async hands(where, hear) {
    const sockets = await ourRoom(where, "hands", 4);
    for (const socket of sockets) {
      socket.hear = (text) => {
        if (text !== "431[]" && !text.startsWith('42["game_update"')) throw new Error(text);
        hear();
      };
    }
    return (number) => sockets[number % 4].send(`421["play",${number % 5}]`);
  },
  async walk(where, player) {
    const read = (text) => ({ tick: parseInt(text.slice(22)), isWhole: text.includes('"base":null') });
    for (const socket of await ourRoom(where, "walk", 8)) walkAsOurClient(socket, player, read);
  },
};

/** A running match in protocol 2, with each seat's socket and document. */
async function ourRoom2({ url }, game, size, actions) {
  const sockets = [];
  let room;
  for (let seat = 0; seat < size; seat++) {
    const { token } = await post(`${url}/api/guests`, { name: `p${seat}` });
    const socket = await socketIo(url, `40${JSON.stringify({ token, protocol: 2, actions })}`);
    if (room) await call(socket, "join", { room });
    else ({ room } = await call(socket, "create_game", { game }));
    sockets.push(socket);
  }
  await call(sockets[0], "start_game", { room });
  const documents = [];
  for (const socket of sockets) documents.push(await call(socket, "get_room", { room }));
  return { room, sockets, documents };
}

const ours2 = (actions) => ({
  replies: 5,
  async hands(where, hear) {
    const { room, sockets, documents } = await ourRoom2(where, "hands", 4, actions);
    let prompt = documents[0].prompt;
    for (const socket of sockets) {
      socket.hear = (text) => {
        if (text !== "431[{}]" && !text.startsWith('42["room"')) throw new Error(text);
        prompt = /"prompt":"([^"]+)"/.exec(text)?.[1] ?? prompt;
        hear();
      };
    }
    return (number) => {
      const action = `{"event":"play","slot":${number % 5}}`;
      sockets[number % 4].send(`421["act",{"room":"${room}","prompt":"${prompt}","action":${action}}]`);
    };
  },
  async walk(where, player) {
    const read = (text) => ({ tick: parseInt(text.slice(15)), isWhole: text[text.indexOf(",", 15) + 1] === "0" });
    for (const socket of (await ourRoom2(where, "walk", 8, actions)).sockets) walkAsOurClient(socket, player, read);
  },
});

const JOINED = 10, MESSAGE = 13, PATCH = 15, REQUEST = 21, RESPONSE = 22;
const packed = (text) => [0xa0 + text.length, ...Buffer.from(text)];

async function colyseusRoom({ url }, game, size) {
  const sockets = [];
  for (let seat = 0, room; seat < size; seat++) {
    const held = await post(`${url}/matchmake/${room ? `joinById/${room}` : `create/${game}`}`, {});
    room = held.roomId;
    const socket = open(`${url}/${held.processId}/${room}?sessionId=${held.sessionId}`);
    await once(socket, "message");
    socket.send(Buffer.of(JOINED));
    sockets.push(socket);
  }
  return sockets;
}

const colyseus = {
  replies: 5,
  async hands(where, hear) {
    const sockets = await colyseusRoom(where, "hands", 4);
    for (const socket of sockets) {
      socket.on("message", (data) => {
        if (data[0] !== MESSAGE && (data[0] !== RESPONSE || data[2] !== 0)) throw new Error(data.toString());
        hear();
      });
    }
    return (number) => sockets[number % 4].send(Buffer.of(REQUEST, 1, ...packed("play"), number % 5));
  },
  async walk(where, player) {
    for (const socket of await colyseusRoom(where, "walk", 8)) {
      const hear = player((dx, dy) =>
        socket.send(Buffer.of(MESSAGE, ...packed("input"), 0x82, ...packed("dx"), dx, ...packed("dy"), dy)),
      );
      socket.on("message", (data) => data[0] === PATCH && hear(data.length));
    }
  },
};

const boardgame = {
  replies: 4, // it has no acknowledgement
  async hands({ url }, hear) {
    const { matchID } = await post(`${url}/games/hands/create`, { numPlayers: 4 });
    const seats = [];
    for (const playerID of "0123") {
      const joined = await post(`${url}/games/hands/${matchID}/join`, { playerID, playerName: `p${playerID}` });
      const socket = await socketIo(url, "40/hands,"), credentials = joined.playerCredentials;
      await socket.ask(`42/hands,${JSON.stringify(["sync", matchID, playerID, credentials, 4])}`, '42/hands,["sync"');
      socket.hear = (text) => text.startsWith('42/hands,["update"') && hear();
      seats.push({ socket, playerID, credentials });
    }
    return (number) => {
      const { socket, playerID, credentials } = seats[number % 4];
      const action = { type: "MAKE_MOVE", payload: { type: "play", args: [number % 5], playerID, credentials } };
      socket.send(`42/hands,${JSON.stringify(["update", action, number, matchID, playerID])}`);
    };
  },
};

export const drivers = { ours, ours2: ours2(false), ours2actions: ours2(true), colyseus, boardgame };
