// One room of a `Connection`, as its user sees it.

import { playMove } from "./moves.js";
import { Rejected } from "./refusals.js";
import { copyOf, isPassing } from "./requests.js";

const MAX_WAITING = 64;

export class Room {
  #membership;
  #lastRequest = Promise.resolve();
  #waiting = 0;

  constructor(membership) {
    this.#membership = membership;
  }

  get code() {
    return this.#membership.code;
  }

  get document() {
    return this.#membership.document;
  }

  get net() {
    return this.#membership.net;
  }

  on(event, listener) {
    return this.#membership.listeners.add(event, listener);
  }

  until(condition) {
    return this.#membership.until(() => condition(this.document));
  }

  async act(action) {
    if (this.#membership.ended) throw this.#membership.ended;
    const [copy, seen] = [copyOf(action), this.document];
    await this.#inOrder(() => playMove(this.#membership, copy, seen));
  }

  async send(event, fields = {}) {
    const membership = this.#membership;
    const argument = { ...copyOf(fields), room: this.code };
    return this.#inOrder(async () => {
      await membership.until(() => membership.isPresent);
      return membership.requests.ask(event, argument);
    });
  }

  async chat(text) {
    await this.send("chat", { text });
  }

  async leave() {
    await this.#inOrder(() => this.#leave());
  }

  async #leave() {
    const membership = this.#membership;
    membership.isLeaving = true;
    while (!membership.ended) {
      try {
        await membership.until(() => membership.requests.connected);
        await membership.requests.ask(this.document.you === null ? "unwatch" : "leave", { room: this.code });
        membership.markGone("left");
      } catch (refusal) {
        if (["not_in_room", "unknown_room"].includes(refusal.code)) membership.markGone("left");
        else if (isPassing(refusal)) await membership.requests.pause();
        else if (!membership.ended) {
          membership.isLeaving = false;
          membership.comeBack();
          throw refusal;
        }
      }
    }
    if (!this.document.gone) throw membership.ended;
  }

  // The server remembers only a seat's last answer to a prompt, so a move must be settled before the next is sent.
  #inOrder(request) {
    if (this.#waiting >= MAX_WAITING) throw new Rejected("rate_limited", `${MAX_WAITING} requests are waiting in this room`);
    this.#waiting += 1;
    const answer = this.#lastRequest.then(request).finally(() => (this.#waiting -= 1));
    this.#lastRequest = answer.catch(() => {});
    return answer;
  }
}
