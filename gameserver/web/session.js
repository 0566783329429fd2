// Who this tab is, its one connection, and calls to the server.

import { at, serverUrl } from "./address.js";
import { Connection, Rejected } from "./client/index.js";
import { hush, say } from "./dom.js";
import { forgetOwnPlayer, ownPlayer, rememberPlayer } from "./players.js";
import { io } from "./socket.js";
import { browserStorage } from "./storage.js";

const NAMES = ["Otter", "Heron", "Lynx", "Gecko", "Wren", "Ibex", "Koala", "Newt"];
const randomName = () => `${NAMES[Math.floor(Math.random() * NAMES.length)]} ${10 + Math.floor(Math.random() * 90)}`;

/** A browser refuses to send such a header, in a way that cannot be told from a lost connection. */
function checkToken(token) {
  const [stray] = token.match(/[^ -~]/u) ?? [];
  if (!stray) return;
  const number = stray.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  throw new Rejected("bad_token", `The token contains ${stray} (U+${number}), which no token has. Copy it again, with nothing around it`);
}

/** With a `body` it posts: a file as it is, and anything else as JSON. A refusal has the whole answer as its `fields`. */
export async function call(path, { token, body, headers } = {}) {
  const how = { headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) } };
  Object.values(how.headers).map(String).forEach(checkToken);
  const sending = fetch(at(path), body ? { ...how, method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) } : how);
  const answer = await sending.then((reply) => reply.json()).catch(() => {
    throw new Rejected("offline", "The server cannot be reached");
  });
  if (answer.error) throw new Rejected(answer.code, answer.error, answer);
  return answer;
}

export const catalogue = async () => new Map((await call("/api/games")).games.map((game) => [game.name, game]));

let knownWaysIn;

/** Resolves to `{guests, sign_up, jwt, url}`: the ways to sign in that the operator has left open. */
export const waysIn = async () => (knownWaysIn ??= await call("/api/sign-in"));

/**
 * Fires `connected` for each new socket, `notice` with one of the operator's as `detail`, `closed` when the tab's
 * connection has ended for good, and `revoked` when its player was signed out elsewhere.
 */
export const sessionEvents = new EventTarget();

let connecting;

export const session = {
  client: null,
  get token() {
    return ownPlayer()?.token;
  },
  get signedIn() {
    return Boolean(ownPlayer()?.account);
  },
  get name() {
    return ownPlayer()?.name ?? browserStorage.getItem("name") ?? randomName();
  },

  /** Resolves to the connection. A tab that has no player yet becomes a new guest. */
  async connect() {
    if (this.client) return this.client;
    connecting ??= open(this.name).finally(() => (connecting = null));
    return connecting;
  },

  become(player) {
    this.disconnect();
    rememberPlayer(player);
  },

  /** For a player who keeps their token, and so their connection. */
  update(changes) {
    rememberPlayer({ ...ownPlayer(), ...changes });
  },

  forget() {
    this.disconnect();
    forgetOwnPlayer();
  },

  disconnect() {
    this.client?.close();
    this.client = null;
    showBanner("");
    sessionEvents.dispatchEvent(new Event("closed"));
  },
};

async function open(name) {
  if (!session.token) {
    const guest = await call("/api/guests", { body: { name } }).catch((refusal) => {
      if (refusal.code !== "name_taken") throw refusal;
      return call("/api/guests", { body: { name: randomName() } });
    });
    session.become(guest);
  }
  try {
    session.client = await Connection.connect(io, serverUrl, session.token);
    showConnectionState(session.client);
    return session.client;
  } catch (error) {
    if (error.code === "banned") showBanner(error.message);
    if (error.code !== "unauthorized") throw error;
    const wasAccount = session.signedIn;
    session.forget();
    if (wasAccount) throw new Rejected(error.code, "Your sign-in has expired. Sign in again");
    return open(name);
  }
}

function showBanner(text) {
  Object.assign(document.getElementById("connection"), { textContent: text, hidden: !text });
}

function showConnectionState(client) {
  let isBanned = false;
  showBanner("");
  sessionEvents.dispatchEvent(new Event("connected"));
  client.on("connect", () => {
    isBanned = false;
    showBanner("");
    hush();
    sessionEvents.dispatchEvent(new Event("connected"));
  });
  client.on("notice", (notice) => {
    isBanned = notice.kind === "banned";
    if (isBanned) showBanner(notice.text);
    sessionEvents.dispatchEvent(new CustomEvent("notice", { detail: notice }));
  });
  client.on("disconnect", (reason) => reason !== "io client disconnect" && !isBanned && showBanner("The connection is lost. Trying to reconnect…"));
  client.on("lost", (refusal) => {
    if (refusal.code === "banned") {
      session.disconnect();
      showBanner(refusal.message);
    } else {
      session.forget();
      sessionEvents.dispatchEvent(new Event("revoked"));
    }
  });
  client.on("restarting", () => say("The server is restarting. Your match will go on."));
}
