// The client of protocol 1: it enters one room, keeps the view, and rejoins after a lost connection.

import { Listeners } from "./listeners.js";
import { Netcode } from "./netcode.js";
import { Rejected } from "./refusals.js";
import { sendReport } from "./reports.js";
import { guestToken, loginToken, openSocket } from "./sign-in.js";

export { Rejected };

const ANSWER_MS = 30_000;
const RETRY_MS = 1000;
// After these refusals the same request may succeed later. A room that was set aside returns once its game is fixed.
export const PASSING = ["unavailable", "interrupted", "rate_limited", "room_set_aside"];
const EVENTS = [
  ...["create_game", "found_game", "stop_searching", "users_waiting", "game_owner", "chat", "start_game"],
  ...["game_update", "game_event", "game_ended", "game_cancelled", "replaced", "restarting"],
];

export class Client {
  code = null;
  view = {};
  #socket;
  #url;
  #notices = new Listeners(["notice"], ["notice"]);
  #streamed = [];
  #listeners = new Map();
  #conditions = new Set();
  #unanswered = new Set();
  // The event and the argument that would put a new connection in this one's room or queue.
  #rejoinRequest = null;
  #retryTimer;

  static async guest(io, url, name) {
    return Client.connect(io, url, await guestToken(url, name));
  }

  static async login(io, url, email, password) {
    return Client.connect(io, url, await loginToken(url, email, password));
  }

  static connect(io, url, token) {
    return openSocket(io, url, { token }, (socket) => new Client(socket, token, url));
  }

  constructor(socket, token, url) {
    this.token = token;
    this.#url = url;
    this.#socket = socket;
    const send = (event, data) => Boolean(socket.connected && socket.emit(event, data));
    const transport = { send, poll: () => this.#streamed.splice(0), close: () => this.#streamed.splice(0) };
    this.net = new Netcode(transport, () => performance.now() / 1000);
    for (const event of EVENTS) socket.on(event, (data) => this.#onEvent(event, data));
    for (const event of ["snapshot", "pong"]) {
      socket.on(event, (data) => {
        this.#streamed.push([event, data]);
        this.net.update();
        this.#checkConditions();
      });
    }
    socket.on("notice", (notice) => {
      this.#notices.notify("notice", notice);
      // The server closes the socket next, and it is not opened again.
      if (notice.kind === "banned") this.#reportLost(new Rejected("banned", notice.text));
      else this.#checkConditions();
    });
    socket.on("connect", () => {
      this.#rejoin();
      this.#notify("connect");
    });
    socket.on("connect_error", ({ data }) => {
      if (["unauthorized", "banned"].includes(data?.code)) this.#reportLost(new Rejected(data.code, data.error));
      // socket.io-client does not reconnect by itself after a refusal.
      else if (data) this.#retryTimer = setTimeout(() => socket.connect(), RETRY_MS);
    });
    socket.on("disconnect", (reason) => {
      for (const giveUp of this.#unanswered) giveUp();
      this.#notify("disconnect", reason);
    });
  }

  get connected() {
    return this.#socket.connected;
  }

  on(event, listener) {
    if (event === "notice") return this.#notices.add(event, listener);
    if (!this.#listeners.has(event)) this.#listeners.set(event, new Set());
    this.#listeners.get(event).add(listener);
    return () => void this.#listeners.get(event).delete(listener);
  }

  until(condition) {
    return new Promise((resolve) => {
      const ask = () => {
        const value = condition();
        if (value && this.#conditions.delete(ask)) resolve(value);
      };
      this.#conditions.add(ask);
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
      // An event is never buffered, because it would be sent on the next connection before that has rejoined the room.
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
    const before = this.#rejoinRequest;
    this.#rejoinRequest = ["search_game", { game, options, loadout }];
    try {
      await this.act(...this.#rejoinRequest);
      this.#resetView();
    } catch (error) {
      this.#rejoinRequest = before;
      throw error;
    }
  }

  async leave() {
    const code = this.code;
    const request = this.#rejoinRequest;
    this.#forgetRoom();
    try {
      await this.act(request?.[0] === "search_game" ? "stop_searching" : "leave");
    } catch (refusal) {
      // The server could not do it now, so the client is still where it was.
      if (PASSING.includes(refusal.code) && !this.#rejoinRequest) {
        this.code = code;
        this.#rejoinRequest = request;
      }
      throw refusal;
    }
  }

  async chat(text) {
    await this.act("chat", text);
  }

  async report(code, name, reason = "") {
    await sendReport(this.#url, this.token, code, name, reason);
  }

  close() {
    clearTimeout(this.#retryTimer);
    this.#forgetRoom();
    this.#socket.close();
  }

  async #enter(event, argument) {
    const before = this.view;
    await this.act(event, argument);
    // A running match has sent a new view by now. Otherwise the view is still that of the last room.
    if (this.view === before) this.#resetView();
    this.code = argument.code.trim().toUpperCase();
    this.#rejoinRequest = [event, argument];
    this.#notify("entered", this.code);
  }

  #resetView() {
    Object.assign(this, { code: null, view: {} });
    this.net.begin(null, this.net.tickSeconds);
  }

  #forgetRoom() {
    this.code = this.#rejoinRequest = null;
  }

  #onEvent(event, data) {
    if (event === "create_game") {
      this.#resetView();
      this.code = data.code;
      this.#rejoinRequest = ["join", data];
      this.#notify("entered", this.code);
    } else if (event === "found_game") {
      this.#rejoinRequest = ["join", { ...data, loadout: this.#rejoinRequest?.[1].loadout }];
      this.#rejoin();
    } else if (event === "start_game") {
      this.view = {};
      this.net.begin(null, this.net.tickSeconds);
    } else if (event === "game_update") {
      this.view = { ...this.view, ...data };
      this.net.notice(data);
    } else if (["game_cancelled", "replaced", "stop_searching"].includes(event)) this.#forgetRoom();
    this.#notify(event, data);
  }

  async #rejoin() {
    const request = this.#rejoinRequest;
    if (!request) return;
    const [event, argument] = request;
    try {
      if (event === "search_game") await this.act(event, argument);
      else await this.#enter(event, argument);
    } catch (refusal) {
      if (request !== this.#rejoinRequest || ["offline", "already_in_room", "already_searching"].includes(refusal.code)) return;
      if (PASSING.includes(refusal.code)) this.#retryTimer = setTimeout(() => this.#rejoin(), RETRY_MS);
      else this.#reportLost(refusal);
    }
  }

  #reportLost(refusal) {
    this.#forgetRoom();
    this.#notify("lost", refusal);
  }

  #notify(event, data) {
    for (const listener of [...(this.#listeners.get(event) ?? [])]) listener(data);
    this.#checkConditions();
  }

  #checkConditions() {
    for (const ask of this.#conditions) ask();
  }
}
