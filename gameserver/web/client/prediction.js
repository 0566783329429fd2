// Predicts the player's own entity ahead of the server, and smooths the corrections for drawing.

import { between, gap } from "./blend.js";
import { readShape } from "./snapshots.js";

export const MAX_PENDING = 256;
const TOLERANCE = 1e-6;

const same = (one, other) => one === other || JSON.stringify(one) === JSON.stringify(other);
const numbersOf = (one, other, names) => names.filter((name) => [one, other].every((e) => typeof e[name] === "number"));

export class Prediction {
  state = null;
  corrections = 0;
  error = 0;
  visualError = 0;
  // How the entity's fields are rounded and drawn. `Netcode` sets it.
  shape = readShape();
  #step;
  #pending = [];
  #predicted = new Set();
  #visual = null;

  constructor(step) {
    this.#step = step;
  }

  apply(input) {
    if (this.#pending.push(input) > MAX_PENDING) this.#pending.shift();
    this.state &&= this.#advance(this.state, input);
  }

  reconcile(confirmed, seq) {
    this.#pending = this.#pending.filter((input) => input.seq > seq);
    const before = this.state;
    const state = confirmed && this.#pending.reduce((entity, input) => this.#advance(entity, input), confirmed);
    Object.assign(this, { state, error: 0 });
    if (!before || !state) return;
    const predicted = [...this.#predicted];
    this.error = this.#distance(before, state, numbersOf(before, state, predicted));
    if (!predicted.every((name) => this.#agree(name, before[name], state[name]))) this.corrections += 1;
  }

  visual(dt, { rate = 12, snap = 0, fields = null } = {}) {
    const [old, goal] = [this.#visual, this.state];
    this.#visual = goal;
    this.visualError = 0;
    if (!old || !goal) return goal;
    const { blends } = this.shape;
    const names = numbersOf(old, goal, fields ?? Object.keys(goal)).filter((name) => blends.get(name) !== "none");
    if (snap > 0 && this.#distance(old, goal, names) >= snap) return goal;
    const share = 1 - Math.exp(-rate * dt);
    this.#visual = { ...goal };
    for (const name of names) this.#visual[name] = between(old[name], goal[name], share, blends.get(name));
    this.visualError = this.#distance(this.#visual, goal, names);
    return this.#visual;
  }

  resetVisual() {
    this.#visual = null;
    this.visualError = 0;
  }

  reset() {
    this.state = null;
    this.#pending = [];
    this.resetVisual();
  }

  #advance(state, input) {
    // A step may write to its argument, and that must not change the replica.
    const after = this.#step(structuredClone(state), input);
    for (const name in after) if (!same(state[name], after[name])) this.#predicted.add(name);
    return after;
  }

  // Two predictions from rounded snapshots may be a step apart, and both be right.
  #agree(name, one, other) {
    if (Array.isArray(one) && Array.isArray(other) && one.length === other.length) {
      return one.every((item, index) => this.#agree(name, item, other[index]));
    }
    if (typeof one !== "number" || typeof other !== "number") return same(one, other);
    const [numerator, denominator] = this.shape.steps.get(name) ?? [0, 1];
    return Math.abs(gap(one, other, this.shape.blends.get(name))) <= numerator / denominator + TOLERANCE;
  }

  #distance(one, other, names) {
    return Math.hypot(...names.map((name) => gap(one[name], other[name], this.shape.blends.get(name))));
  }
}
