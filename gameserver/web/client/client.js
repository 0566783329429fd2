// Signs in, enters rooms, keeps the view, and finds its way back after a drop.

import { Netcode } from "./netcode.js";

const ANSWER_MS = 30_000;
const RETRY_MS = 1000;
export const PASSING = ["unavailable", "interrupted", "rate_limited", "room_set_aside"]; // its game may be mended and reloaded
const EVENTS = [
  ...["create_game", "found_game", "stop_searching", "users_waiting", "game_owner", "chat", "start_game"],
  ...["game_update", "game_ended", "game_cancelled", "replaced", "restarting"],
];

export class Rejected extends Error {
  constructor(code, text) {
    super(text);
    this.code = code;
  }
}

async function getToken(url, path, form) {
  const answer = await (await fetch(url.replace(/\/+$/, "") + path, { method: "POST", body: JSON.stringify(form) })).json();
  if (answer.error) throw new Rejected(answer.code, answer.error);
  return answer.token;
}

export class Client {
  code = null;
  view = {};
  #socket;
  #streamed = [];
  #listeners = new Map();
  #waiting = new Set();
  #unanswered = new Set();
  #wayBack = null; // the event that puts a new connection where this one is
  #retry;

  static async guest(io, url, name) {
    return Client.connect(io, url, await getToken(url, "/api/guests", { name }));
  }

  static async login(io, url, email, password) {
    return Client.connect(io, url, await getToken(url, "/api/login", { email, password }));
  }

  static connect(io, url, token) {
    const auth = { token, returns: true };
    const socket = io(url, { auth, forceNew: true, reconnectionDelay: 250, reconnectionDelayMax: 3000 });
    const client = new Client(socket, token);
    return new Promise((resolve, reject) => {
      let connected = false;
      socket.on("connect", () => {
        connected = true;
        resolve(client);
      });
      socket.on("connect_error", (error) => {
        if (connected) return;
        client.close();
        reject(error.data ? new Rejected(error.data.code, error.data.error) : error);
      });
    });
  }

  constructor(socket, token) {
    this.token = token;
    this.#socket = socket;
    const send = (event, data) => Boolean(socket.connected && socket.emit(event, data));
    const transport = { send, poll: () => this.#streamed.splice(0), close: () => this.#streamed.splice(0) };
    this.net = new Netcode(transport, () => performance.now() / 1000);
    for (const event of EVENTS) socket.on(event, (data) => this.#hear(event, data));
    for (const event of ["snapshot", "pong"]) {
      socket.on(event, (data) => {
        this.#streamed.push([event, data]);
        this.net.update();
        this.#wake();
      });
    }
    socket.on("connect", () => {
      this.#goBack();
      this.#tell("connect");
    });
    socket.on("connect_error", ({ data }) => {
      if (["unauthorized", "banned"].includes(data?.code)) this.#lose(new Rejected(data.code, data.error));
      else if (data) this.#retry = setTimeout(() => socket.connect(), RETRY_MS); // after a refusal, it would not
    });
    socket.on("disconnect", (reason) => {
      for (const giveUp of this.#unanswered) giveUp();
      this.#tell("disconnect", reason);
    });
  }

  get connected() {
    return this.#socket.connected;
  }

  on(event, listener) {
    if (!this.#listeners.has(event)) this.#listeners.set(event, new Set());
    this.#listeners.get(event).add(listener);
    return () => void this.#listeners.get(event).delete(listener);
  }

  until(condition) {
    return new Promise((resolve) => {
      const ask = () => {
        const value = condition();
        if (value && this.#waiting.delete(ask)) resolve(value);
      };
      this.#waiting.add(ask);
      ask();
    });
  }

  act(event, argument = null) {
    return new Promise((resolve, reject) => {
      const settle = (answer) => {
        clearTimeout(timer);
        this.#unanswered.delete(giveUp);
        if (answer?.error) reject(new Rejected(answer.code, answer.error));
        else resolve(answer);
      };
      const giveUp = () => settle({ code: "offline", error: "The server did not answer" });
      const timer = setTimeout(giveUp, ANSWER_MS);
      this.#unanswered.add(giveUp);
      // Never buffered: it would reach the next connection before that has its seat again.
      if (this.connected) this.#socket.emit(event, argument, settle);
      else giveUp();
    });
  }

  async create(game, options = null, loadout = null) {
    await this.act("create_game", { game, options, loadout });
    return this.code;
  }

  join(code, loadout = null) {
    return this.#enter("join", { code, loadout });
  }

  watch(code) {
    return this.#enter("watch", { code });
  }

  async search(game, options = null, loadout = null) {
    const before = this.#wayBack;
    this.#wayBack = ["search_game", { game, options, loadout }];
    try {
      await this.act(...this.#wayBack);
      this.#clear();
    } catch (error) {
      this.#wayBack = before;
      throw error;
    }
  }

  async leave() {
    const [code, way] = [this.code, this.#wayBack];
    this.#part();
    try {
      await this.act(way?.[0] === "search_game" ? "stop_searching" : "leave");
    } catch (refusal) {
      if (PASSING.includes(refusal.code) && !this.#wayBack) [this.code, this.#wayBack] = [code, way];
      throw refusal;
    }
  }

  async chat(text) {
    await this.act("chat", text);
  }

  close() {
    clearTimeout(this.#retry);
    this.#part();
    this.#socket.close();
  }

  async #enter(event, argument) {
    const before = this.view;
    await this.act(event, argument);
    if (this.view === before) this.#clear(); // a running match would have sent its own
    this.code = argument.code.trim().toUpperCase();
    this.#wayBack = [event, argument];
    this.#tell("entered", this.code);
  }

  #clear() {
    Object.assign(this, { code: null, view: {} });
    this.net.begin(null, this.net.tickSeconds);
  }

  #part() {
    this.code = this.#wayBack = null;
  }

  #hear(event, data) {
    if (event === "create_game") {
      this.#clear();
      this.code = data.code;
      this.#wayBack = ["join", data];
      this.#tell("entered", this.code);
    } else if (event === "found_game") {
      this.#wayBack = ["join", { ...data, loadout: this.#wayBack?.[1].loadout }];
      this.#goBack();
    } else if (event === "start_game") {
      this.view = {};
      this.net.begin(null, this.net.tickSeconds);
    } else if (event === "game_update") {
      this.view = { ...this.view, ...data };
      this.net.notice(data);
    } else if (["game_cancelled", "replaced", "stop_searching"].includes(event)) this.#part();
    this.#tell(event, data);
  }

  async #goBack() {
    const way = this.#wayBack;
    try {
      if (way) await (way[0] === "search_game" ? this.act(...way) : this.#enter(...way));
    } catch (refusal) {
      if (way !== this.#wayBack || ["offline", "already_in_room", "already_searching"].includes(refusal.code)) return;
      if (PASSING.includes(refusal.code)) this.#retry = setTimeout(() => this.#goBack(), RETRY_MS);
      else this.#lose(refusal);
    }
  }

  #lose(refusal) {
    this.#part();
    this.#tell("lost", refusal);
  }

  #tell(event, data) {
    for (const listener of [...(this.#listeners.get(event) ?? [])]) listener(data);
    this.#wake();
  }

  #wake() {
    for (const ask of this.#waiting) ask();
  }
}
