// Wraps a transport to simulate a bad network in both directions. Nothing sleeps.

const MAX_DELAYED = 64; // in each direction
// A reordered message falls behind by at most this much.
const REORDER_SECONDS = 0.1;

export class Link {
  lost = 0;
  overflowed = 0;
  #clock;
  #seed;
  #out = { queue: [], latest: 0 };
  #in = { queue: [], latest: 0 };

  constructor(inner, clock, { loss = 0, delay = 0, jitter = 0, reorder = 0, duplicate = 0, seed = 0 } = {}) {
    if (![loss, reorder, duplicate].every((chance) => chance >= 0 && chance <= 100) || !(delay >= 0 && jitter >= 0)) {
      throw new RangeError("loss, reorder and duplicate must be from 0 to 100, and delay and jitter from 0 up");
    }
    Object.assign(this, { inner, loss, delay, jitter, reorder, duplicate });
    this.#clock = clock;
    this.#seed = seed >>> 0;
  }

  get delayed() {
    return this.#out.queue.length + this.#in.queue.length;
  }

  send(event, data) {
    this.#queue(this.#out, [event, data]);
    this.#flush();
    return true;
  }

  poll() {
    this.#flush();
    for (const message of this.inner.poll()) this.#queue(this.#in, message);
    return this.#due(this.#in);
  }

  close() {
    this.inner.close();
  }

  forget() {
    this.#out.queue.length = this.#in.queue.length = 0;
  }

  #flush() {
    for (const [event, data] of this.#due(this.#out)) this.inner.send(event, data);
  }

  #due({ queue }) {
    const now = this.#clock();
    const dueCount = queue.findLastIndex(({ when }) => when <= now) + 1;
    return queue.splice(0, dueCount).map(({ message }) => message);
  }

  #queue(direction, message) {
    if (this.#random() * 100 < this.loss) {
      this.lost += 1;
      return;
    }
    for (let copies = this.#random() * 100 < this.duplicate ? 2 : 1; copies; copies--) {
      let when = this.#clock() + (this.delay + this.jitter * this.#random()) / 1000;
      if (this.#random() * 100 < this.reorder) when += REORDER_SECONDS * this.#random();
      // Jitter alone keeps the order.
      else when = direction.latest = Math.max(when, direction.latest);
      if (direction.queue.length < MAX_DELAYED) {
        direction.queue.splice(direction.queue.findLastIndex((entry) => entry.when <= when) + 1, 0, { when, message });
      } else if (++this.overflowed === 1) {
        console.warn(`The link simulator holds ${MAX_DELAYED} messages, and drops more`);
      }
    }
  }

  // The Python client draws the same numbers.
  #random() {
    let value = (this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) >>> 0);
    for (let round = 0; round < 2; round++) value = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
    return ((value ^ (value >>> 16)) >>> 0) / 2 ** 32;
  }
}
