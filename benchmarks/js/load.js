// The load generator. Its argument is a `Work` of ../generator.py. It prints a line as it starts to count, then its tally.

import { setTimeout as sleep } from "node:timers/promises";
import { drivers } from "./drivers.js";

const WARM_UP_MS = 4000;
const OPENED_AT_ONCE = 25;

const work = JSON.parse(process.argv[2]);
const driver = drivers[work.driver];
let times = [], bytes = 0;

/** A room moves again when all replies to its last move are in; at a set rate, not before its next slot. */
async function hands() {
  const period = work.rate && (1000 * work.rooms) / work.rate;
  let number = 0, awaited, sentAt, due;
  const next = () => {
    [awaited, sentAt] = [driver.replies, performance.now()];
    move(number++);
  };
  const move = await driver.hands(work, () => {
    if (--awaited) return;
    const now = performance.now();
    times.push(now - sentAt);
    if (period) setTimeout(next, (due += period) - now);
    else next();
  });
  return () => setTimeout(next, (due = performance.now() + Math.random() * period) - performance.now());
}

/** Each player steers 20 times a second on a clock of its own. The times are the gaps between its updates. */
async function walk() {
  const players = [];
  await driver.walk(work, (steer) => {
    let heardAt;
    const way = () => (Math.random() < 0.5 ? -1 : 1);
    players.push(() => setTimeout(setInterval, Math.random() * 50, () => steer(way(), way()), 50));
    return (size) => {
      const now = performance.now();
      if (heardAt) times.push(now - heardAt);
      [heardAt, bytes] = [now, bytes + size];
    };
  });
  return () => players.forEach((start) => start());
}

const rooms = [];
while (rooms.length < work.rooms) {
  const length = Math.min(OPENED_AT_ONCE, work.rooms - rooms.length);
  rooms.push(...(await Promise.all(Array.from({ length }, { hands, walk }[work.game]))));
}
rooms.forEach((start) => start());
await sleep(WARM_UP_MS);
[times, bytes] = [[], 0];
const [began, used] = [performance.now(), process.cpuUsage()];
console.log("counting");
await sleep(1000 * work.seconds);
const seconds = (performance.now() - began) / 1000, { user, system } = process.cpuUsage(used);
const sorted = Float64Array.from(times).sort();
const [p50, p99] = [0.5, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]);
console.log(JSON.stringify({ count: times.length, seconds, p50, p99, bytes, busy: (user + system) / 1e6 / seconds }));
process.exit();
