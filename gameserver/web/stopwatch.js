// Times the turn from a connection's updates, whichever page is open.

/** Returns a function that takes the length of a whole turn, and returns the seconds that are left of this one. */
export function stopwatch(client) {
  // The server sends this only when the turn is already under way.
  let allowedSeconds = null;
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
  return (wholeTurn) => Math.max(0, (allowedSeconds ?? wholeTurn) - elapsed());
}
