// The world of a recording at any moment. A game's view gets it as `table.net`, in place of a live connection.

import { blend } from "../../client/blend.js";
import { entityMap } from "../../client/snapshots.js";

export class Playback {
  replica = { tick: null, confirmed: entityMap() };
  seat = null;
  #source;
  #loaded = new Map(); // By index, the present part's frames and the next part's, or the promise of them.
  #frames = [];
  #applied = 0; // How many of the frames are in `replica`.
  #blends = entityMap();
  #next = null; // The frame after those, towards which the picture moves.
  #moment = 0;

  constructor(source) {
    this.#source = source;
    this.tickSeconds = source.tick_seconds;
  }

  /** The moment is a tick, which may be fractional. Wait for one call to end before the next. */
  async moveTo(moment) {
    const part = this.#source.parts.findLastIndex((tick) => tick <= moment);
    for (const kept of this.#loaded.keys()) if (kept !== part && kept !== part + 1) this.#loaded.delete(kept);
    const frames = await this.#load(part);
    this.#loadAhead(part + 1);
    if (frames !== this.#frames || moment < this.replica.tick) [this.#frames, this.#applied] = [frames, 0];
    const due = frames.findLastIndex(({ tick }) => tick <= moment) + 1;
    const next = frames[due] ?? (await this.#load(part + 1))[0];
    if (due > this.#applied) this.#apply(frames.slice(this.#applied, due));
    [this.#applied, this.#next, this.#moment] = [due, next, moment];
  }

  entities() {
    const { tick, confirmed } = this.replica;
    if (!this.#next || this.#moment === tick) return confirmed;
    const share = (this.#moment - tick) / (this.#next.tick - tick);
    const shown = entityMap(confirmed);
    for (const [id, entity] of Object.entries(this.#next.entities)) {
      if (entity && id in confirmed) shown[id] = blend(confirmed[id], entity, share, new Map(Object.entries(this.#blends[id] ?? {})));
    }
    return shown;
  }

  #apply(frames) {
    const entities = entityMap(frames[0].whole ? {} : this.replica.confirmed);
    if (frames[0].whole) this.#blends = entityMap();
    for (const frame of frames) {
      for (const [id, entity] of Object.entries(frame.entities)) {
        if (entity === null) delete entities[id];
        else entities[id] = entity;
      }
      Object.assign(this.#blends, frame.blends);
    }
    Object.assign(this.replica, { tick: frames.at(-1).tick, confirmed: entities });
  }

  async #load(part) {
    if (part >= this.#source.parts.length) return [];
    const frames = (await this.#loaded.get(part)) ?? (await this.#source.read(part));
    this.#loaded.set(part, frames);
    return frames;
  }

  /** If that fails, it is tried again only once the part is needed, and not for each picture until then. */
  #loadAhead(part) {
    if (part < this.#source.parts.length && !this.#loaded.has(part)) this.#loaded.set(part, this.#source.read(part).catch(() => null));
  }
}
