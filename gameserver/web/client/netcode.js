// A client's side of a realtime match, over any transport and on any clock.

import { Link } from "./link.js";
import { MAX_PENDING, Prediction } from "./prediction.js";
import { Replica } from "./replica.js";
import { readHeader } from "./snapshots.js";

const PING_SECONDS = 1;
// Confirming every snapshot would cost the server as much as the inputs do.
const CONFIRM_SECONDS = 0.2;
const SERVER_QUEUE = 4;
// An input counts as lost if it is still not applied this long after the round trip and the server's queue.
const LOST_SECONDS = 0.4;
// The weight of a new sample in a running average, as in TCP.
const SMOOTHING = 0.125;
// A snapshot this far from its due time shows that the match stood still, and resets the clock.
const RESYNC_SECONDS = 0.5;

export class Netcode {
  replica = new Replica();
  prediction = null;
  stats = { inputs: 0, snapshots: 0, fullSnapshots: 0, droppedSnapshots: 0, lastSendOk: true };
  rtt = null;
  seat = null;
  paused = false;
  tickSeconds = 0.05;
  interpolationTicks = 2;
  #clock;
  #seq = 0;
  #sentAt = []; // of the latest inputs
  #pingedAt = -Infinity;
  // The time at which the snapshot of tick 0 would have arrived.
  #epoch = null;
  #shown = null;
  #own = null;
  #choose;

  constructor(transport, clock) {
    this.transport = transport;
    this.#clock = clock;
  }

  begin(seat, tickSeconds) {
    Object.assign(this, { seat, tickSeconds, replica: new Replica(), paused: false });
    this.#epoch = this.#shown = this.#own = null;
    if (this.transport instanceof Link) this.transport.forget();
    this.prediction?.reset();
  }

  notice(update) {
    if ("tick_seconds" in update) this.begin(update.seat, update.tick_seconds);
    this.paused = update.paused ?? this.paused;
  }

  predict(step, choose = () => true) {
    this.prediction = new Prediction(step);
    this.#choose = choose;
    this.#reconcile();
    return this.prediction;
  }

  simulate(conditions) {
    const inner = this.transport instanceof Link ? this.transport.inner : this.transport;
    return (this.transport = new Link(inner, this.#clock, conditions));
  }

  sendInput(fields) {
    if (this.paused) return this.#seq;
    const input = { ...fields, seq: ++this.#seq };
    if (this.#sentAt.push(this.#clock()) > MAX_PENDING) this.#sentAt.shift();
    this.prediction?.apply(input);
    this.stats.inputs += 1;
    const seen = this.#shown === null ? this.replica.tick : Math.round(this.#shown * 1000) / 1000;
    this.#send("input", seen === null ? input : { ...input, seen });
    return this.#seq;
  }

  update() {
    const now = this.#clock();
    const tickBefore = this.replica.tick;
    const snapshotsBefore = this.stats.snapshots;
    let isAwaited = false;
    for (const [event, data] of this.transport.poll()) {
      if (event === "snapshot") isAwaited = this.#take(data, now) || isAwaited;
      else if (event === "pong") {
        const sample = 1000 * (now - data);
        this.rtt = this.rtt === null ? sample : this.rtt + (sample - this.rtt) * SMOOTHING;
      }
    }
    const { tick, revision } = this.replica;
    if (tick !== null) {
      // All clients confirm the same ticks, so that the server can encode one delta for them all.
      const period = Math.max(1, Math.round(CONFIRM_SECONDS / this.tickSeconds));
      const newPeriod = Math.floor(tick / period) !== Math.floor(tickBefore / period);
      if (newPeriod || isAwaited) this.#send("confirm", revision ? { tick, revision } : tick);
    }
    if (this.stats.snapshots !== snapshotsBefore) this.#reconcile();
    if (now >= this.#pingedAt + PING_SECONDS) {
      this.#pingedAt = now;
      this.#send("ping", now);
    }
  }

  entities() {
    if (this.#epoch === null) return {};
    const moment = (this.#clock() - this.#epoch) / this.tickSeconds - this.interpolationTicks;
    const newest = this.replica.tick;
    this.#shown = this.interpolationTicks ? Math.min(Math.max(moment, this.#shown ?? 0), newest) : newest;
    const shown = this.replica.at(this.#shown, this.seat);
    if (this.#own !== null && this.prediction?.state) shown[this.#own] = this.prediction.state;
    return shown;
  }

  // Tells whether the server waits for a confirmation. It sends whole snapshots until it has one.
  #take(snapshot, now) {
    const { tick, base } = readHeader(snapshot);
    if (!this.replica.apply(snapshot)) {
      this.stats.droppedSnapshots += 1;
      return base === null && tick === this.replica.tick;
    }
    this.stats.snapshots += 1;
    if (base === null) this.stats.fullSnapshots += 1;
    const epoch = now - tick * this.tickSeconds;
    if (this.#epoch === null || Math.abs(epoch - this.#epoch) > RESYNC_SECONDS) this.#epoch = epoch;
    this.#epoch += (epoch - this.#epoch) * SMOOTHING;
    return base === null;
  }

  #reconcile() {
    const { prediction, replica, seat } = this;
    if (!prediction || seat === null) return;
    const entities = replica.confirmed;
    const mine = Object.keys(entities).filter((id) => entities[id].owner === seat && this.#choose(entities[id]));
    const [own = null] = mine.sort((one, other) => one.length - other.length || (one < other ? -1 : 1));
    if (own !== this.#own) {
      // A change of entity is not a correction, and the picture must not glide from the old one.
      this.#own = own;
      prediction.state = null;
      prediction.resetVisual();
    }
    prediction.shape = replica.shapeOf(own);
    const overdue = this.#clock() - (this.rtt ?? 2000) / 1000 - LOST_SECONDS - SERVER_QUEUE * this.tickSeconds;
    // Inputs up to this number have been applied or lost, so they are not replayed.
    const settled = this.#seq - this.#sentAt.filter((sent) => sent > overdue).length;
    prediction.reconcile(own === null ? null : entities[own], Math.max(replica.seq, settled));
  }

  #send(event, data) {
    this.stats.lastSendOk = this.transport.send(event, data);
  }
}
