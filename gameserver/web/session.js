// Who this tab is, its one connection, and calls to the server. A guest lives in the tab, so two tabs can play.

import { Connection, Rejected } from "./client/index.js";
import { hush, say } from "./dom.js";
import { io } from "./socket.js";

const NAMES = ["Otter", "Heron", "Lynx", "Gecko", "Wren", "Ibex", "Koala", "Newt"];
const randomName = () => `${NAMES[Math.floor(Math.random() * NAMES.length)]} ${10 + Math.floor(Math.random() * 90)}`;
const storedPlayer = () => JSON.parse(sessionStorage.getItem("guest") ?? localStorage.getItem("account"));

export async function call(path, { token, body, headers } = {}) {
  const how = { headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) } };
  const sending = fetch(path, body ? { ...how, method: "POST", body: JSON.stringify(body) } : how);
  const answer = await sending.then((reply) => reply.json()).catch(() => {
    throw new Rejected("offline", "The server cannot be reached");
  });
  if (answer.error) throw new Rejected(answer.code, answer.error);
  return answer;
}

export const catalogue = async () => new Map((await call("/api/games")).games.map((game) => [game.name, game]));

let connecting;

export const session = {
  client: null,
  get token() {
    return storedPlayer()?.token;
  },
  get signedIn() {
    return Boolean(storedPlayer()?.account);
  },
  get name() {
    return storedPlayer()?.name ?? localStorage.getItem("name") ?? randomName();
  },

  /** Resolves to the connection. A tab that has no player yet becomes a new guest. */
  async connect() {
    if (this.client) return this.client;
    connecting ??= open(this.name).finally(() => (connecting = null));
    return connecting;
  },

  become(player) {
    this.forget();
    if (player.account) localStorage.setItem("account", JSON.stringify(player));
    else {
      sessionStorage.setItem("guest", JSON.stringify(player));
      localStorage.setItem("name", player.name);
    }
  },

  forget() {
    this.client?.close();
    this.client = null;
    sessionStorage.removeItem("guest");
    localStorage.removeItem("account");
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
    session.client = await Connection.connect(io, location.origin, session.token);
    showConnectionState(session.client);
    return session.client;
  } catch (error) {
    if (error.code !== "unauthorized") throw error;
    const wasAccount = session.signedIn;
    session.forget();
    if (wasAccount) throw new Rejected(error.code, "Your sign-in has expired. Sign in again, or play as a guest");
    return open(name);
  }
}

function showConnectionState(client) {
  const banner = document.getElementById("connection");
  const show = (text) => Object.assign(banner, { textContent: text, hidden: !text });
  client.on("connect", () => {
    show("");
    hush();
  });
  client.on("disconnect", (reason) => reason !== "io client disconnect" && show("The connection is lost. Trying to reconnect…"));
  client.on("lost", (refusal) => {
    session.client = null;
    show(refusal.code === "banned" ? `${refusal.message}.` : "You have been signed out.");
  });
  client.on("restarting", () => say("The server is restarting. Your match will go on."));
  show("");
}
