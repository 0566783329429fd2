// A client's copy of the world, rebuilt from snapshots.

import { blend } from "./blend.js";
import { entityMap, readHeader, readShape, readState } from "./snapshots.js";

// This many ticks behind the newest are kept for interpolation.
const KEPT_TICKS = 16;
const MAX_TICKS = 256;
const PLAIN = readShape();

export class Replica {
  tick = null;
  revision = 0;
  seq = 0;
  confirmed = entityMap();
  previous = entityMap();
  #states = new Map();

  apply(snapshot) {
    const { tick, base, seq, revision } = readHeader(snapshot);
    const isStale = this.tick !== null && (tick < this.tick || (tick === this.tick && revision <= this.revision));
    if (isStale || (base !== null && !this.#states.has(base))) return false;
    const state = readState(snapshot, this.#states.get(base));
    const previous = this.tick === null ? state.entities : this.confirmed;
    Object.assign(this, { previous, confirmed: state.entities, tick, revision, seq });
    this.#states.set(tick, state);
    const oldest = base === null ? tick - MAX_TICKS : Math.min(base, tick - KEPT_TICKS);
    for (const kept of this.#states.keys()) if (kept < oldest) this.#states.delete(kept);
    return true;
  }

  at(moment, own = null) {
    const shown = entityMap();
    if (this.tick === null) return shown;
    const ticks = [...this.#states.keys()];
    const before = ticks.findLast((tick) => tick <= moment) ?? ticks[0];
    const after = ticks.find((tick) => tick >= moment) ?? before;
    const share = after > before ? (moment - before) / (after - before) : 1;
    const old = this.#states.get(before).entities;
    const { entities: next, shapeOf } = this.#states.get(after);
    const isOwn = (entity) => own !== null && entity.owner === own;
    for (const id in next) if (!isOwn(next[id])) shown[id] = blend(old[id], next[id], share, (shapeOf.get(id) ?? PLAIN).blends);
    if (own !== null) for (const id in this.confirmed) if (isOwn(this.confirmed[id])) shown[id] = this.confirmed[id];
    return shown;
  }

  shapeOf(id) {
    return this.#states.get(this.tick)?.shapeOf.get(id) ?? PLAIN;
  }
}
