// The arena's panels: a team's registration, the vote for the next world, and the standings of all time.

import { serverUrl } from "/static/address.js";
import { PASSING } from "/static/client/client.js";
import { attempt, button, every, grid, h, oneAtATime, patch, redraw, say } from "/static/dom.js";
import { call } from "/static/session.js";
import { tabStorage } from "/static/storage.js";

export const team = {
  get token() {
    return tabStorage.getItem("magcarp");
  },
  call: (path, body) => call(path, { body, headers: { "X-Auth-Token": team.token } }),
};

export function registration(onChange) {
  const root = h("section", { class: "stack" });
  const alone = oneAtATime();
  function show(name, token, ...shownOnce) {
    tabStorage.setItem("magcarp", token);
    const ask = () => confirm("Forget this team here? Only its token can bring it back, and that is not shown again.") && forget();
    redraw(root, h("h2", { class: "caption" }, "Your team"), h("div", { class: "row spread" }, h("b", {}, name), button("Forget it", ask, { class: "slim" })), shownOnce);
    onChange();
  }
  const adopt = async (token) => show((await call("/api/teams/me", { headers: { "X-Auth-Token": token } })).name, token);
  function forget() {
    tabStorage.removeItem("magcarp");
    const name = h("input", { class: "grow", required: true, maxlength: 48 });
    const known = h("input", { class: "grow", required: true, type: "password", autocomplete: "off" });
    const register = attempt(alone(async () => {
      const { token } = await call("/api/teams", { body: { name: name.value, pace: true } });
      const curl = `curl --compressed -X POST ${serverUrl}/play/magcarp/player/move -H 'X-Auth-Token: ${token}'`;
      show(name.value.trim(), token, h("p", { class: "small" }, "Copy the token now: it is shown only once."), h("pre", { id: "token" }, token), h("pre", { id: "curl" }, curl));
    }));
    redraw(root, h("h2", { class: "caption" }, "Your team"),
      h("form", { class: "row", onsubmit: register }, h("label", { class: "grow" }, "Name", name), h("button", { class: "primary" }, "Register")),
      h("form", { class: "row", onsubmit: attempt(alone(() => adopt(known.value.trim()))) }, h("label", { class: "grow" }, "Or its token", known), h("button", {}, "Use")));
    onChange();
  }
  if (team.token) adopt(team.token).catch(({ code }) => ([...PASSING, "offline", "server_error"].includes(code) ? show("Its name is not known yet", team.token) : forget()));
  else forget();
  return root;
}

export function hubPanels(signal) {
  const [votes, best] = [h("section", { class: "stack" }), h("section", { class: "stack" })];
  const vote = (world) => async () => {
    if (!team.token) throw new Error("Register a team to vote");
    await team.call("/api/votes", { world_id: world.world_id });
    say(`You voted for ${world.name}`);
    await refresh();
  };
  async function refresh() {
    const [{ worlds }, { teams }] = await Promise.all([call("/api/votes"), call("/api/leaderboard")]);
    patch(votes, h("h2", { class: "caption" }, "Vote for the next world"), h("div", { class: "row" },
      worlds.map((world) => button(`${world.name} · ${world.votes}`, vote(world), { class: "slim", "data-key": world.world_id }))));
    patch(best, h("h2", { class: "caption" }, "All time"), teams.length
      ? grid(["#", "Team", "Gold", "Runs"], teams.slice(0, 10).map(({ rank, name, total, attempts }) => [rank, name, total.gold, attempts].map(String)))
      : h("p", { class: "dim" }, "No team has finished a run yet."));
  }
  const quietly = () => refresh().catch(() => {}); // the page already says when the server is away
  every(10, signal, quietly);
  quietly();
  return [votes, best];
}
