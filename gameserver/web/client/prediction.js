// Predicts the player's own entity ahead of the server, and smooths the corrections for drawing.

export const MAX_PENDING = 256;
const TOLERANCE = 1e-6;

const same = (one, other) => one === other || JSON.stringify(one) === JSON.stringify(other);
const numbersOf = (one, other, names) => names.filter((name) => [one, other].every((e) => typeof e[name] === "number"));
const distance = (one, other, names) => Math.hypot(...names.map((name) => one[name] - other[name]));

export class Prediction {
  state = null;
  corrections = 0;
  error = 0;
  visualError = 0;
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
    const numbers = numbersOf(before, state, [...this.#predicted]);
    const others = [...this.#predicted].some((name) => !numbers.includes(name) && !same(before[name], state[name]));
    this.error = distance(before, state, numbers);
    if (this.error > TOLERANCE || others) this.corrections += 1;
  }

  visual(dt, { rate = 12, snap = 0, fields = null } = {}) {
    const [old, goal] = [this.#visual, this.state];
    this.#visual = goal;
    this.visualError = 0;
    if (!old || !goal) return goal;
    const names = numbersOf(old, goal, fields ?? Object.keys(goal));
    if (snap > 0 && distance(old, goal, names) >= snap) return goal;
    const share = 1 - Math.exp(-rate * dt);
    this.#visual = { ...goal };
    for (const name of names) this.#visual[name] = old[name] + (goal[name] - old[name]) * share;
    this.visualError = distance(this.#visual, goal, names);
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
}
