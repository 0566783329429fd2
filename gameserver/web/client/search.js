// One search for a public match, which goes on after a drop.

import { Rejected } from "./refusals.js";
import { isPassing } from "./requests.js";

export const stopped = () => new Rejected("search_stopped", "The search was stopped");

export class Search {
  isOver = false;
  #requests;
  #choice;
  #resolve;
  #reject;
  #isSent = false; // on this connection

  constructor(requests, choice) {
    this.#requests = requests;
    this.#choice = choice;
    this.found = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  async begin() {
    const requests = this.#requests;
    const { drops } = requests;
    while (!this.isOver && requests.connected && requests.drops === drops) {
      try {
        this.#isSent = true;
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

  noteDrop() {
    this.#isSent = false;
  }

  // The server does not say which document answers a search, so it is known by what it holds.
  mayHaveFound(document) {
    const { game } = this.#choice;
    const isSameGame = !game || document.game === game.trim().toLowerCase();
    return this.#isSent && !this.isOver && isSameGame && document.public && document.you !== null;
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

  async stop() {
    try {
      await this.#requests.ask("stop_searching", {});
    } catch (refusal) {
      if (!["not_searching", "offline"].includes(refusal.code)) throw refusal;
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
