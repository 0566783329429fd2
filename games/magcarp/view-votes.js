// The vote for the next world.

import { button, h, patch } from "/static/dom.js";
import { call } from "/static/session.js";
import { caption, poll } from "./view-parts.js";

export function votesPanel(team, signal) {
  const root = h("section", { class: "stack", id: "votes" });
  let latestRefresh = 0;

  const vote = (world) => async () => {
    if (!team.token) throw new Error("Register a team to vote");
    await team.call("/api/votes", { world_id: world.world_id });
    await refresh();
  };

  const choice = (world, isOwn) => h("li", { class: "row", "data-key": world.world_id },
    button(`${world.name} · ${world.votes}`, vote(world), { class: "slim", "data-key": world.world_id, "aria-pressed": String(isOwn) }),
    isOwn && h("span", { class: "tag good" }, "your vote"),
    h("p", { class: "dim small" }, world.description));

  async function refresh() {
    const thisRefresh = ++latestRefresh;
    const { open, worlds, your_vote: own } = await (team.token && !team.problem ? team.call("/api/votes") : call("/api/votes"));
    if (thisRefresh !== latestRefresh) return;
    root.hidden = !open;
    patch(root, caption("Vote for the next world"), h("ul", { class: "plain magcarp-worlds" }, worlds.map((world) => choice(world, world.world_id === own))));
  }
  poll(3, signal, refresh);
  return root;
}
