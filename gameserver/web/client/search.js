// One search for a public match, which goes on after a drop.

import { Rejected } from "./refusals.js";
import { isPassing } from "./requests.js";

export const stopped = () => new Rejected("search_stopped", "The search was stopped");

export class Search {
  isOver = false;
  #requests;
  #choice;
  #seatsElsewhere;
  // The codes of the account's other rooms, from before the search was first sent.
  #earlierRooms = null;
  #isStopping = false;
  #resolve;
  #reject;

  constructor(requests, choice, seatsElsewhere) {
    this.#requests = requests;
    this.#choice = choice;
    this.#seatsElsewhere = seatsElsewhere;
    this.found = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  async begin() {
    const requests = this.#requests;
    const { drops } = requests;
    const isNeeded = () => !this.isOver && !this.#isStopping && requests.connected && requests.drops === drops;
    while (isNeeded()) {
      try {
        const seats = await this.#seatsElsewhere();
        if (!isNeeded()) return;
        this.#earlierRooms ??= new Set(seats.map(({ room }) => room));
        await this.#joinMissedMatch(seats);
        if (!isNeeded()) return;
        await requests.ask("search_game", this.#choice);
        return;
      } catch (refusal) {
        // An attempt that went unanswered has reached the queue after all.
        if (refusal.code === "already_searching") return;
        if (isPassing(refusal)) await requests.pause();
        else this.fail(refusal);
      }
    }
  }

  // A match may have been found on a link that was dead already. Its document, which `join` brings, ends the search.
  async #joinMissedMatch(seats) {
    for (const { room, game, phase } of seats) {
      if (this.isOver || this.#earlierRooms.has(room) || phase === "finished" || !this.#isFor(game)) continue;
      try {
        await this.#requests.ask("join", { room, returning: true });
      } catch (refusal) {
        // After any other refusal the seat is lost, and the search goes on.
        if (isPassing(refusal)) throw refusal;
      }
    }
  }

  #isFor(game) {
    const wanted = this.#choice.game;
    return !wanted || game === wanted.trim().toLowerCase();
  }

  // The server does not say which document answers a search, so it is known by what it holds.
  mayHaveFound(document) {
    const isSent = this.#earlierRooms !== null;
    return isSent && !this.isOver && this.#isFor(document.game) && document.public && document.you !== null;
  }

  // A search may lead to a room that the connection has already, as a spectator. But a room's whole document also comes
  // when it changes nodes, and only an attempt to stop the search tells the two apart.
  async succeedIfEnded(room) {
    try {
      await this.#requests.ask("stop_searching", {});
      this.begin();
    } catch (refusal) {
      if (refusal.code === "not_searching") this.succeed(room);
    }
  }

  // A match that was found first wins.
  async stop() {
    this.#isStopping = true;
    while (!this.isOver) {
      try {
        await this.#requests.ask("stop_searching", {});
        break;
      } catch (refusal) {
        // A drop takes the socket out of the queue by itself.
        if (refusal.code === "offline" || !isPassing(refusal)) break;
      }
      await this.#requests.pause();
    }
    this.fail(stopped());
  }

  succeed(room) {
    this.isOver = true;
    this.#resolve(room);
  }

  fail(refusal) {
    this.isOver = true;
    this.#reject(refusal);
  }
}
