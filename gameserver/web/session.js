// Who this tab is, its one connection, and calls to the server. A guest lives in the tab, so two tabs can play.

import { Client, Rejected } from "./client/index.js";
import { say } from "./dom.js";
import { io } from "./socket.js";

const NAMES = ["Otter", "Heron", "Lynx", "Gecko", "Wren", "Ibex", "Koala", "Newt"];
const stored = () => JSON.parse(sessionStorage.getItem("guest") ?? localStorage.getItem("account"));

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

export const session = {
  client: null,
  chat: [],
  get token() {
    return stored()?.token;
  },
  get signedIn() {
    return Boolean(stored()?.account);
  },
  get name() {
    const chance = () => `${NAMES[Math.floor(Math.random() * NAMES.length)]} ${10 + Math.floor(Math.random() * 90)}`;
    return stored()?.name ?? localStorage.getItem("name") ?? chance();
  },

  /** The connection. A guest who gives another name becomes another guest. */
  async connect(name = this.name) {
    if (!this.signedIn && stored()?.name !== name.trim()) {
      const guest = await call("/api/guests", { body: { name } });
      this.forget();
      sessionStorage.setItem("guest", JSON.stringify(guest));
      localStorage.setItem("name", guest.name);
    }
    try {
      return (this.client ??= attend(await Client.connect(io, location.origin, this.token)));
    } catch (error) {
      if (error.code !== "unauthorized") throw error;
      const wasAccount = this.signedIn;
      this.forget();
      if (wasAccount) throw new Rejected(error.code, "Your sign-in has expired. Sign in again, or play as a guest");
      return this.connect(name);
    }
  },

  async signIn(email, password) {
    const account = await call("/api/login", { body: { email, password } });
    this.forget();
    localStorage.setItem("account", JSON.stringify({ ...account, account: true }));
  },

  async signOut() {
    const { token } = this;
    this.forget();
    await call("/api/logout", { token, body: {} });
  },

  forget() {
    this.client?.close();
    this.client = null;
    sessionStorage.removeItem("guest");
    localStorage.removeItem("account");
  },
};

function attend(client) {
  const banner = document.getElementById("connection");
  const show = (text) => Object.assign(banner, { textContent: text, hidden: !text });
  client.on("connect", () => show(""));
  client.on("disconnect", (reason) => {
    if (reason === "io server disconnect") {
      session.client = null;
      show("The server has ended your connection: you were signed out or banned.");
    } else if (reason !== "io client disconnect") show("The connection is lost. Trying to reconnect…");
  });
  client.on("restarting", () => say("The server is restarting. Your match will go on."));
  client.on("chat", (line) => (session.chat = [...session.chat.slice(-199), line]));
  show("");
  return client;
}
