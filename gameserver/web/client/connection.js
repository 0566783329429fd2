// The client of protocol 2: one socket, and the rooms that it is in.

import { heldSeats } from "./held-seats.js";
import { Listeners } from "./listeners.js";
import { Membership } from "./membership.js";
import { Rejected, rejectedFrom } from "./refusals.js";
import { sendReport } from "./reports.js";
import { copyOf, Requests, RETRY_MS } from "./requests.js";
import { Room } from "./room.js";
import { Search, stopped } from "./search.js";
import { guestToken, jwtToken, loginToken, openSocket } from "./sign-in.js";

export class Connection {
  rooms = new Map();
  #socket;
  #url;
  #requests;
  #listeners = new Listeners(["room", "connect", "disconnect", "restarting", "notice", "lost"], ["notice"]);
  #memberships = new Map(); // by code
  // Snapshots name no room. They belong to the realtime room that was entered last.
  #realtime = null;
  #search = null;
  // The unanswered calls of `create`, `join` and `watch`. A new room's code is null until the answer.
  #entering = new Set();
  // New rooms that nobody has been given yet, by code. A document comes before the answer that claims it.
  #unclaimed = new Map();
  // Once the connection has ended for good, the error for whatever is still asked of it.
  #ended = null;
  #retryTimer;

  static async guest(io, url, name) {
    return Connection.connect(io, url, await guestToken(url, name));
  }

  static async login(io, url, email, password) {
    return Connection.connect(io, url, await loginToken(url, email, password));
  }

  static async loginWithJwt(io, url, jwt) {
    return Connection.connect(io, url, await jwtToken(url, jwt));
  }

  static connect(io, url, token) {
    return openSocket(io, url, { token, protocol: 2 }, (socket) => new Connection(socket, url, token));
  }

  constructor(socket, url, token) {
    this.token = token;
    this.#socket = socket;
    this.#url = url;
    this.#requests = new Requests(socket);
    socket.on("room", (change) => this.#onChange(change));
    for (const event of ["chat", "game_event"]) {
      socket.on(event, ({ room, ...data }) => this.#memberships.get(room)?.takeEvent(event, data));
    }
    for (const event of ["snapshot", "pong"]) socket.on(event, (data) => this.#realtime?.takeStreamed(event, data));
    socket.on("input_refused", (refusal) => this.#realtime?.takeEvent("input_refused", rejectedFrom(refusal)));
    socket.on("stop_searching", (refusal) => this.#search?.fail(refusal.code ? rejectedFrom(refusal) : stopped()));
    socket.on("restarting", () => this.#listeners.notify("restarting"));
    socket.on("notice", (notice) => this.#listeners.notify("notice", notice));
    socket.on("connect", () => this.#onConnect());
    socket.on("connect_error", ({ data }) => data && this.#onRefusedConnection(rejectedFrom(data)));
    socket.on("disconnect", (reason) => this.#onDisconnect(reason));
  }

  get connected() {
    return this.#socket.connected;
  }

  on(event, listener) {
    return this.#listeners.add(event, listener);
  }

  async create(game, options = null, loadout = null) {
    return this.#enter("create_game", { game, options, loadout }, null);
  }

  async join(code, loadout = null) {
    return this.#enter("join", { room: code, loadout }, code.trim().toUpperCase());
  }

  async rejoin(code) {
    return this.#enter("join", { room: code, returning: true }, code.trim().toUpperCase());
  }

  async watch(code) {
    return this.#enter("watch", { room: code }, code.trim().toUpperCase());
  }

  async search(game, options = null, loadout = null) {
    if (this.#ended) throw this.#ended;
    if (this.#search && !this.#search.isOver) throw new Rejected("already_searching", "You are searching already");
    this.#search = new Search(this.#requests, copyOf({ game, options, loadout }), () => this.#seatsElsewhere());
    this.#search.begin();
    return this.#search.found;
  }

  async stopSearching() {
    if (this.#search && !this.#search.isOver) await this.#search.stop();
  }

  async report(code, name, reason = "") {
    await sendReport(this.#url, this.token, code, name, reason);
  }

  close() {
    this.#end(new Rejected("offline", "The connection is closed"));
  }

  // The account's seats in rooms that this connection is not in.
  async #seatsElsewhere() {
    const seats = await heldSeats(this.#url, this.token);
    return seats.filter(({ room }) => !this.rooms.has(room));
  }

  async #enter(event, fields, code) {
    if (this.#ended) throw this.#ended;
    const attempt = { code };
    this.#entering.add(attempt);
    try {
      const answer = await this.#requests.ask(event, copyOf(fields));
      const room = this.#claim(code ?? answer.room);
      if (!room) throw new Rejected("not_in_room", "The room was gone as soon as it was entered");
      return room;
    } finally {
      this.#entering.delete(attempt);
      this.#announceUnclaimed();
    }
  }

  #claim(code) {
    const unclaimed = this.#unclaimed.get(code);
    this.#unclaimed.delete(code);
    unclaimed?.membership.handOver();
    return this.rooms.get(code) ?? unclaimed?.room;
  }

  #isEntering(code) {
    return [...this.#entering].some((attempt) => attempt.code === code);
  }

  #announceUnclaimed() {
    if (this.#isEntering(null)) return;
    for (const code of this.#unclaimed.keys()) {
      if (!this.#isEntering(code)) this.#listeners.notify("room", this.#claim(code));
    }
  }

  #onChange(change) {
    const code = change.room;
    const known = this.#memberships.get(code);
    if (!change.whole) {
      known?.takeChange(change);
      return;
    }
    const wasAskedFor = this.#isEntering(code) || (known && !known.isPresent);
    const membership = known ?? this.#addRoom(code);
    if (change.tick_seconds !== null && !change.gone) this.#realtime = membership;
    membership.takeChange(change);
    if (!wasAskedFor && this.#search?.mayHaveFound(change)) {
      if (!known) this.#search.succeed(this.#claim(code));
      else if (!change.gone) this.#search.succeedIfEnded(this.rooms.get(code));
    }
    this.#announceUnclaimed();
  }

  #addRoom(code) {
    const membership = new Membership(code, this.#requests, () => {
      this.rooms.delete(code);
      this.#memberships.delete(code);
      if (this.#realtime === membership) this.#realtime = null;
    });
    const room = new Room(membership);
    this.rooms.set(code, room);
    this.#memberships.set(code, membership);
    this.#unclaimed.set(code, { room, membership });
    return membership;
  }

  #onConnect() {
    for (const membership of this.#memberships.values()) membership.comeBack();
    this.#search?.begin();
    this.#listeners.notify("connect");
  }

  #onDisconnect(reason) {
    for (const membership of this.#memberships.values()) membership.isPresent = false;
    if (reason === "io server disconnect") this.#connectLater();
    this.#listeners.notify("disconnect", reason);
  }

  #onRefusedConnection(refusal) {
    if (!["unauthorized", "banned"].includes(refusal.code)) {
      this.#connectLater();
      return;
    }
    // A ban that came while there was no socket has taken the seats all the same.
    if (refusal.code === "banned") for (const membership of this.#memberships.values()) membership.markGone("banned");
    this.#end(refusal);
    this.#listeners.notify("lost", refusal);
  }

  // socket.io-client does not reconnect by itself when the server has refused or dismissed it.
  #connectLater() {
    this.#retryTimer = setTimeout(() => this.#socket.connect(), RETRY_MS);
  }

  #end(refusal) {
    this.#ended ??= refusal;
    clearTimeout(this.#retryTimer);
    this.#search?.fail(refusal);
    for (const membership of this.#memberships.values()) membership.abandon(refusal);
    this.#socket.close();
  }
}
