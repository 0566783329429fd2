// A client's copy of the world, rebuilt from snapshots.

// This many ticks behind the newest are kept for interpolation.
const KEPT_TICKS = 16;
const MAX_TICKS = 256;

function between(old, next, share) {
  if (typeof old === "number" && typeof next === "number") return old + (next - old) * share;
  if (Array.isArray(old) && Array.isArray(next) && old.length === next.length) {
    return next.map((item, index) => between(old[index], item, share));
  }
  return next;
}

function blend(old, next, share) {
  if (old === undefined || old === next) return next;
  const fields = Object.entries(next);
  return Object.fromEntries(fields.map(([name, value]) => [name, name === "owner" ? value : between(old[name], value, share)]));
}

// An id may be any text, "__proto__" included, so these objects inherit nothing.
const entityMap = (source) => Object.assign(Object.create(null), source);

export class Replica {
  tick = null;
  seq = 0;
  confirmed = entityMap();
  previous = entityMap();
  #states = new Map();

  apply({ tick, base, seq, entities }) {
    if ((this.tick !== null && tick <= this.tick) || (base !== null && !this.#states.has(base))) return false;
    const state = entityMap(this.#states.get(base));
    for (const [id, fields] of Object.entries(entities)) {
      if (fields === null) delete state[id];
      else state[id] = { ...state[id], ...fields };
    }
    Object.assign(this, { previous: this.tick === null ? state : this.confirmed, confirmed: state, tick, seq });
    this.#states.set(tick, state);
    const oldest = base === null ? tick - MAX_TICKS : Math.min(base, tick - KEPT_TICKS);
    for (const kept of this.#states.keys()) if (kept < oldest) this.#states.delete(kept);
    return true;
  }

  at(moment, own = null) {
    const ticks = [...this.#states.keys()];
    const before = ticks.findLast((tick) => tick <= moment) ?? ticks[0];
    const after = ticks.find((tick) => tick >= moment) ?? before;
    const share = after > before ? (moment - before) / (after - before) : 1;
    const old = this.#states.get(before);
    const next = this.#states.get(after);
    const shown = entityMap();
    const isOwn = (entity) => own !== null && entity.owner === own;
    for (const id in next) if (!isOwn(next[id])) shown[id] = blend(old[id], next[id], share);
    if (own !== null) for (const id in this.confirmed) if (isOwn(this.confirmed[id])) shown[id] = this.confirmed[id];
    return shown;
  }
}
