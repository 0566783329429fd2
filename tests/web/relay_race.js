// It reads the table as views did when the pages spoke protocol 1, and holds on to the elements that it draws.

import { button, h, redraw } from "/static/dom.js";

export default function mount(root, table) {
  const events = [];
  return function update() {
    const { view, you, actions } = table;
    events.push(...table.events.map(({ name }) => name));
    const seen = h("p", { id: "seen" });
    redraw(root, seen, actions.map((action) => button(action.event, () => table.act(action))));
    const runners = view.players.map(({ name, is_ai: isBot }) => (isBot ? `${name} (bot)` : name));
    const progress = view.finished
      ? `Places: ${Object.values(view.leaderboard).map(({ position }) => position).sort().join(", ")}`
      : `It is the turn of ${view.current_turn}`;
    const pause = view.paused ? `${view.paused_by} has paused` : "Running";
    seen.textContent = `${you} sees ${view.laps} laps. ${runners.join(", ")} run. ${progress}. ${pause}. Events: ${events.join()}.`;
  };
}
