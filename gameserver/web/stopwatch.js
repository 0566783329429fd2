// Times the turn from a connection's updates, whichever page is open.

const UNITS = [["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];

/** Such as "90 s", "4 min 5 s" or "2 d 23 h". */
export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole < 100) return `${whole} s`;
  const [[name, size], [nextName, nextSize]] = UNITS.filter(([, size]) => size <= whole);
  return `${Math.floor(whole / size)} ${name} ${Math.floor((whole % size) / nextSize)} ${nextName}`;
}

/**
 * Returns a function that takes the length of a whole turn, and returns the seconds that are left of this one, or null
 * if it has no deadline.
 */
export function stopwatch(client) {
  // It is undefined for a whole turn, for which the server sends no time.
  let allowedSeconds;
  let spentBeforeUpdate = 0;
  let updatedAt = performance.now();
  let paused = false;
  const elapsed = () => spentBeforeUpdate + (paused ? 0 : (performance.now() - updatedAt) / 1000);
  client.on("game_update", (update) => {
    if ("current_turn" in update) {
      allowedSeconds = update.remaining_turn_secs;
      spentBeforeUpdate = 0;
    } else {
      spentBeforeUpdate = elapsed();
    }
    paused = client.view.paused;
    updatedAt = performance.now();
  });
  return (wholeTurn) => (allowedSeconds === null ? null : Math.max(0, (allowedSeconds ?? wholeTurn) - elapsed()));
}
