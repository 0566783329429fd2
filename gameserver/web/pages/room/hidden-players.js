// The players of one room whose lines this browser does not show. Nobody else learns of it.

import { browserStorage } from "../../storage.js";

// Over all rooms. The oldest is forgotten first.
const MAX_HIDDEN = 200;

const stored = () => JSON.parse(browserStorage.getItem("hidden-players")) ?? [];

/** It fires `change`. A name is unique only within a room, so it is hidden only there. */
export class HiddenPlayers extends EventTarget {
  #code;
  #names;

  constructor(room, signal) {
    super();
    this.#code = room.code;
    this.#names = new Set(stored().filter(([code]) => code === room.code).map(([, name]) => name));
    let { seats } = room.document;
    signal.addEventListener("abort", room.on("change", (change) => {
      if (!change.seats) return;
      // With as many seats as before, a change that is not whole has moved nobody. So a new name is the same player's.
      if (!change.whole && change.seats.length === seats.length) {
        for (const { seat, name } of change.seats) if (this.has(seats[seat].name) && !this.has(name)) this.set(name, true);
      }
      seats = change.seats;
    }));
  }

  get names() {
    return [...this.#names];
  }

  has(name) {
    return this.#names.has(name);
  }

  set(name, isHidden) {
    this.#names[isHidden ? "add" : "delete"](name);
    const others = stored().filter(([code, other]) => code !== this.#code || other !== name);
    browserStorage.setItem("hidden-players", JSON.stringify((isHidden ? [...others, [this.#code, name]] : others).slice(-MAX_HIDDEN)));
    this.dispatchEvent(new Event("change"));
  }
}
