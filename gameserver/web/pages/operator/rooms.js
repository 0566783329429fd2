// What the server is doing, and its rooms with their players.

import { attempt, h, patch } from "../../dom.js";
import { accountButton } from "./parts.js";

export function rooms({ root, ask, change, refresh, show }) {
  const find = h("input", { type: "search", class: "grow", placeholder: "Code, game or name", oninput: attempt(refresh) });
  const [figures, list, bans] = [h("div", { class: "row" }), h("div"), h("div")];
  root.append(figures, h("section", { class: "panel" }, h("label", {}, "Find a room", find), list), bans);
  find.focus();

  const player = ({ name, account, bot, here }) => h("li", { class: "row", "data-key": account ?? name }, h("bdi", { class: "player-name" }, name),
    bot ? h("span", { class: "tag" }, "bot") : [!here && h("span", { class: "tag" }, "away"),
      accountButton(show, account), change("Remove", name, "remove", { account }), change("Ban", name, "ban", { account })]);

  const room = ({ code, game, phase, spectators, players, ...rest }) => h("tr", { "data-key": code },
    h("td", {}, h("a", { class: "code", href: `/w/${code}`, target: "_blank" }, code),
      h("div", { class: "dim small" }, `${game}, ${rest.public ? "public" : "private"}, ${phase}, ${spectators} watching`),
      change("Close", `room ${code}`, "close", { code })),
    h("td", { class: "long-word" }, h("ul", { class: "plain" }, players.map(player))));

  const ban = ({ name, account }) => h("li", { class: "row", "data-key": account },
    change("Unban", name, "unban", { account }, { asks: false }), h("bdi", { class: "player-name" }, name));

  function draw(status) {
    const time = (spread) => (spread ? `${spread.median} / ${spread.most} ms` : "–");
    const shown = {
      Rooms: status.room_count, Sockets: status.sockets, Searching: status.searching, "Late ticks": status.late_ticks,
      "Tick, median / most": time(status.tick_ms), "Commit, median / most": time(status.commit_ms),
    };
    patch(figures, Object.entries(shown).map(([title, value]) => h("div", { class: "panel" }, h("h2", { class: "caption" }, title), h("span", { class: "figure" }, String(value)))));
    patch(list, h("table", {}, h("thead", {}, h("tr", {}, h("th", {}, "Room"), h("th", {}, "Players"))), h("tbody", {}, status.rooms.map(room))));
    patch(bans, status.banned.length > 0 && h("section", { class: "panel" }, h("h2", {}, "Banned"),
      h("ul", { class: "plain" }, status.banned.map(ban))));
  }

  return { load: () => ask(`status?find=${encodeURIComponent(find.value)}`), draw };
}
