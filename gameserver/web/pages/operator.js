// The operator's page: what the server is doing, and closing a room or removing a player.

import { attempt, button, every, grid, h, hush, oneAtATime, redraw } from "../dom.js";
import { call } from "../session.js";

export async function operator({ root, signal }) {
  document.title = "Operator";
  const tokenInput = h("input", { class: "grow", type: "password", required: true, autocomplete: "off" });
  const find = h("input", { type: "search", class: "grow", placeholder: "Code, game or name", oninput: attempt(refresh) });
  const [figures, rooms, bans] = [h("div", { class: "row" }), h("div"), h("div")];
  let token = sessionStorage.getItem("operator");
  const tokenForm = h("form", { class: "panel", onsubmit: attempt(oneAtATime()(() => enter(tokenInput.value.trim()))) },
    h("div", { class: "row" }, h("label", { class: "grow" }, "Token", tokenInput), h("button", { class: "primary" }, "Open")));
  redraw(root, h("h1", {}, "Operator"), tokenForm);

  async function enter(typed) {
    token = typed;
    await refresh().catch((refusal) => {
      if (refusal.code !== "unauthorized") throw refusal;
      sessionStorage.removeItem("operator");
      throw new Error("That is not the operator's token");
    });
    hush();
    sessionStorage.setItem("operator", token);
    tokenForm.replaceWith(figures, h("section", { class: "panel" }, h("label", {}, "Find a room", find), rooms), bans);
    find.focus();
    every(2, signal, attempt(refresh));
  }

  const change = (label, route, body, question) => button(label, async () => {
    if (question && !confirm(question)) return;
    await call(`/api/operator/${route}`, { token, body });
    await refresh();
  }, { class: "slim", "data-key": route + JSON.stringify(body), "aria-label": question?.replace("?", "") });

  const player = ({ name, account, bot, here }) => h("li", { class: "row" }, name,
    bot ? h("span", { class: "tag" }, "bot") : [!here && h("span", { class: "tag" }, "away"),
      change("Remove", "remove", { account }, `Remove ${name}?`), change("Ban", "ban", { account }, `Ban ${name}?`)]);

  const room = ({ code, game, phase, spectators, players, ...rest }) => [
    [h("a", { class: "code", href: `/w/${code}`, target: "_blank", "data-key": code }, code),
      h("div", { class: "dim small" }, `${game}, ${rest.public ? "public" : "private"}, ${phase}, ${spectators} watching`),
      change("Close", "close", { code }, `Close room ${code}?`)],
    h("ul", { class: "plain" }, players.map(player))];

  async function refresh() {
    const status = await call(`/api/operator/status?find=${encodeURIComponent(find.value)}`, { token });
    const time = (spread) => (spread ? `${spread.median} / ${spread.most} ms` : "–");
    const shown = {
      Rooms: status.room_count, Sockets: status.sockets, Searching: status.searching, "Late ticks": status.late_ticks,
      "Tick, median / most": time(status.tick_ms), "Commit, median / most": time(status.commit_ms),
    };
    redraw(figures, Object.entries(shown).map(([title, value]) => h("div", { class: "panel" }, h("h3", {}, title), h("span", { class: "figure" }, String(value)))));
    redraw(rooms, grid(["Room", "Players"], status.rooms.map(room)));
    redraw(bans, status.banned.length > 0 && h("section", { class: "panel" }, h("h2", {}, "Banned"),
      h("ul", { class: "plain" }, status.banned.map(({ name, account }) => h("li", { class: "row" }, name, change("Unban", "unban", { account }))))));
  }

  if (token) await attempt(() => enter(token))();
}
