// A connection's stay in one room: it keeps the document, and returns to the room after a drop.

import { Listeners } from "./listeners.js";
import { Netcode } from "./netcode.js";
import { Rejected } from "./refusals.js";
import { isPassing } from "./requests.js";

const CHAT_LINES = 50;
// What `gone` is, by the refusal of a return. Without an entry, the seat was lost or the room has closed.
const GONE_BY_REFUSAL = {
  unknown_room: "closed",
  kicked: "kicked",
  removed_by_operator: "removed",
  banned: "banned",
  game_error: "game_error",
  room_set_aside: "set_aside",
};

function merged(document, { unset = [], ...change }) {
  if (change.whole) return change;
  if (!change.view && !unset.length) return { ...document, ...change };
  const view = { ...document.view, ...change.view };
  for (const key of unset) delete view[key];
  return { ...document, ...change, view };
}

export class Membership {
  document = null;
  listeners = new Listeners(["change", "chat", "game_event", "input_refused", "gone"]);
  // Whether the server has this socket in the room.
  isPresent = false;
  // A return while a `leave` is unanswered would only race with it, so none is made.
  isLeaving = false;
  // Once the stay is over, the error for whatever is still asked of it.
  ended = null;
  #onEnd;
  #conditions = new Set();
  #streamed = [];
  // What was said before the caller had the room and could listen. Null from then on.
  #earlyEvents = [];

  constructor(code, requests, onEnd) {
    this.code = code;
    this.requests = requests;
    this.#onEnd = onEnd;
    const send = (event, data) => this.isPresent && this.isRealtime && requests.tell(event, data);
    const takeStreamed = () => this.#streamed.splice(0);
    this.net = new Netcode({ send, poll: takeStreamed, close: takeStreamed }, () => performance.now() / 1000);
  }

  get isRealtime() {
    return this.document.tick_seconds !== null;
  }

  takeChange(change) {
    const document = merged(this.document, change);
    this.document = document;
    if (change.whole) this.isPresent = true;
    if (document.gone) this.#finish(new Rejected("not_in_room", `You are out of the room: ${document.gone}`, { gone: document.gone }));
    else if (this.isRealtime) this.#steerNetcode(change);
    this.listeners.notify("change", change);
    if (document.gone) this.listeners.notify("gone", document.gone);
    this.#checkConditions();
  }

  takeEvent(event, data) {
    if (event === "chat") this.document = { ...this.document, chat: [...this.document.chat, data].slice(-CHAT_LINES) };
    if (this.#earlyEvents) this.#earlyEvents.push([event, data]);
    else this.listeners.notify(event, data);
    this.#checkConditions();
  }

  takeStreamed(event, data) {
    this.#streamed.push([event, data]);
    this.net.update();
    this.#checkConditions();
  }

  // The caller is about to get the room. The timer lets the code after its `await` add listeners first.
  handOver() {
    setTimeout(() => {
      const early = this.#earlyEvents ?? [];
      this.#earlyEvents = null;
      for (const [event, data] of early) this.listeners.notify(event, data);
    });
  }

  until(condition) {
    return new Promise((resolve, reject) => {
      const check = () => {
        try {
          const value = condition();
          if (value) resolve(value);
          else if (this.ended) reject(this.ended);
          else return;
        } catch (error) {
          reject(error);
        }
        this.#conditions.delete(check);
      };
      this.#conditions.add(check);
      check();
    });
  }

  async comeBack() {
    const { requests } = this;
    const { drops } = requests;
    const isNeeded = () => requests.connected && requests.drops === drops && !this.isPresent && !this.ended && !this.isLeaving;
    this.#checkConditions();
    while (isNeeded()) {
      try {
        if (this.document.you === null) await requests.ask("watch", { room: this.code });
        else await requests.ask("join", { room: this.code, returning: true });
        return;
      } catch (refusal) {
        if (isPassing(refusal) || ["server_error", "server_full"].includes(refusal.code)) await requests.pause();
        else if (isNeeded()) this.markGone(this.#whyGone(refusal));
      }
    }
  }

  // For when the server has no way to send the room's last event.
  markGone(gone) {
    if (!this.ended) this.takeChange({ room: this.code, prompt: null, gone });
  }

  // The connection has ended for good. The seat is still the player's, so there is no `gone`.
  abandon(refusal) {
    this.#finish(refusal);
    this.#checkConditions();
  }

  #finish(refusal) {
    this.isPresent = false;
    this.ended = refusal;
    this.#onEnd();
  }

  #whyGone({ code, fields }) {
    const hadSeatInPlay = this.document.you !== null && this.document.phase !== "finished";
    return fields.gone ?? GONE_BY_REFUSAL[code] ?? (hadSeatInPlay ? "away" : "closed");
  }

  #steerNetcode(change) {
    const { you, tick_seconds, paused_by } = this.document;
    // A whole document has both keys. After it, as in a new match, the server starts the stream of snapshots afresh.
    if ("match" in change || "you" in change) this.net.begin(you, tick_seconds);
    this.net.paused = paused_by !== null;
  }

  #checkConditions() {
    for (const check of this.#conditions) check();
  }
}
