// The operator's page: what the server is doing, and closing a room or removing a player.

import { attempt, button, every, h, hush, oneAtATime, patch, redraw } from "../dom.js";
import { call } from "../session.js";
import { tabStorage } from "../storage.js";

export async function operator({ root, signal }) {
  document.title = "Operator";
  const tokenInput = h("input", { class: "grow", type: "password", required: true, autocomplete: "off" });
  const find = h("input", { type: "search", class: "grow", placeholder: "Code, game or name", oninput: attempt(refresh) });
  const [figures, rooms, bans] = [h("div", { class: "row" }), h("div"), h("div")];
  let latestRefresh = 0;
  let token = tabStorage.getItem("operator");
  const tokenForm = h("form", { class: "panel", onsubmit: attempt(oneAtATime()(() => enter(tokenInput.value.trim()))) },
    h("div", { class: "row" }, h("label", { class: "grow" }, "Token", tokenInput), h("button", { class: "primary" }, "Open")));
  redraw(root, h("h1", {}, "Operator"), tokenForm);

  async function enter(typed) {
    token = typed;
    await refresh().catch((refusal) => {
      if (refusal.code !== "unauthorized") throw refusal;
      tabStorage.removeItem("operator");
      throw new Error("That is not the operator's token");
    });
    hush();
    tabStorage.setItem("operator", token);
    tokenForm.replaceWith(figures, h("section", { class: "panel" }, h("label", {}, "Find a room", find), rooms), bans);
    find.focus();
    every(2, signal, attempt(refresh));
  }

  const change = (label, subject, route, body, { asks = true } = {}) => button(label, async () => {
    if (asks && !confirm(`${label} ${subject}?`)) return;
    await call(`/api/operator/${route}`, { token, body });
    await refresh();
  }, { class: "slim", "data-key": route + JSON.stringify(body), "aria-label": `${label} ${subject}` });

  const player = ({ name, account, bot, here }) => h("li", { class: "row", "data-key": account ?? name }, h("bdi", { class: "player-name" }, name),
    bot ? h("span", { class: "tag" }, "bot") : [!here && h("span", { class: "tag" }, "away"),
      change("Remove", name, "remove", { account }), change("Ban", name, "ban", { account })]);

  const room = ({ code, game, phase, spectators, players, ...rest }) => h("tr", { "data-key": code },
    h("td", {}, h("a", { class: "code", href: `/w/${code}`, target: "_blank" }, code),
      h("div", { class: "dim small" }, `${game}, ${rest.public ? "public" : "private"}, ${phase}, ${spectators} watching`),
      change("Close", `room ${code}`, "close", { code })),
    h("td", { class: "long-word" }, h("ul", { class: "plain" }, players.map(player))));

  const ban = ({ name, account }) => h("li", { class: "row", "data-key": account },
    change("Unban", name, "unban", { account }, { asks: false }), h("bdi", { class: "player-name" }, name));

  async function refresh() {
    const number = ++latestRefresh;
    const status = await call(`/api/operator/status?find=${encodeURIComponent(find.value)}`, { token });
    // An answer may be overtaken by a later one. And a button that moved while it is pressed would lose its click.
    if (number === latestRefresh && !root.querySelector("button.slim:active")) draw(status);
  }

  function draw(status) {
    const time = (spread) => (spread ? `${spread.median} / ${spread.most} ms` : "–");
    const shown = {
      Rooms: status.room_count, Sockets: status.sockets, Searching: status.searching, "Late ticks": status.late_ticks,
      "Tick, median / most": time(status.tick_ms), "Commit, median / most": time(status.commit_ms),
    };
    patch(figures, Object.entries(shown).map(([title, value]) => h("div", { class: "panel" }, h("h2", { class: "caption" }, title), h("span", { class: "figure" }, String(value)))));
    patch(rooms, h("table", {}, h("thead", {}, h("tr", {}, h("th", {}, "Room"), h("th", {}, "Players"))), h("tbody", {}, status.rooms.map(room))));
    patch(bans, status.banned.length > 0 && h("section", { class: "panel" }, h("h2", {}, "Banned"),
      h("ul", { class: "plain" }, status.banned.map(ban))));
  }

  if (token) await attempt(() => enter(token))();
}
