// Times the turn from a connection's updates, whichever page is open.

/** Gives a function from the length of a whole turn to the seconds that are left of this one. */
export function stopwatch(client) {
  let [given, spent, paused, since] = [null, 0, false, performance.now()];
  const elapsed = () => spent + (paused ? 0 : (performance.now() - since) / 1000);
  client.on("game_update", (update) => {
    [given, spent] = "current_turn" in update ? [update.remaining_turn_secs, 0] : [given, elapsed()];
    [paused, since] = [client.view.paused, performance.now()];
  });
  return (whole) => Math.max(0, (given ?? whole) - elapsed());
}
