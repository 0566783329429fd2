// Match time between two changes of a room's document, and lengths of time in words.

const UNITS = [["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];

/** Such as "90 s", "4 min 5 s" or "2 d 23 h". */
export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole < 100) return `${whole} s`;
  const [[name, size], [nextName, nextSize]] = UNITS.filter(([, size]) => size <= whole);
  return `${Math.floor(whole / size)} ${name} ${Math.floor((whole % size) / nextSize)} ${nextName}`;
}

/** Returns a function that gives the match time. Call it as soon as the room is entered, while its `now` is fresh. */
export function matchClock(room) {
  let changedAt = performance.now();
  room.on("change", () => (changedAt = performance.now()));
  return () => room.document.now + (room.document.running ? (performance.now() - changedAt) / 1000 : 0);
}
