// The operator's section for the rooms that are set aside.

import { attempt, button, h, patch } from "../../dom.js";
import { moment } from "./parts.js";

export function setAside({ root, ask, change, refresh }) {
  const filter = (attributes) => h("input", { type: "search", class: "grow", oninput: attempt(refresh), ...attributes });
  const [code, game, list] = [filter({ size: 6 }), filter({ size: 10 }), h("div", { class: "stack" })];
  const outcome = h("p", { class: "long-word", role: "status" });
  root.append(h("section", { class: "panel stack" },
    h("div", { class: "row" }, h("label", { class: "grow" }, "Code", code), h("label", { class: "grow" }, "Game", game)), list, outcome));

  async function retry(room) {
    outcome.textContent = "";
    const { cause } = await ask("set-aside/retry", { code: room });
    outcome.textContent = cause === null ? `Room ${room} is no longer set aside.` : `Room ${room} stays set aside: ${cause}.`;
    await refresh();
  }

  const room = (each) => h("li", { class: "panel long-word", "data-key": each.match },
    h("div", { class: "row" }, h("span", { class: "code" }, each.code), h("span", { class: "grow" }, `${each.game}, version ${each.version}`),
      button("Retry", () => retry(each.code), { class: "slim", "data-key": `retry ${each.match}`, "aria-label": `Retry room ${each.code}` }),
      change("Close", `room ${each.code}`, "set-aside/close", { code: each.code })),
    h("p", { class: "warning" }, each.cause),
    h("p", { class: "dim small" }, `Since ${moment(each.since)}. `,
      each.closes_at === null ? "It is kept until its game is loaded." : `It closes by itself on ${moment(each.closes_at)}.`));

  return {
    load: () => ask(`set-aside?${new URLSearchParams({ code: code.value, game: game.value })}`),
    draw: ({ count, rooms }) => patch(list, h("h2", {}, `Set aside: ${count}`),
      count > rooms.length && h("p", { class: "dim small" }, `These are the first ${rooms.length}.`),
      count > 0 && h("ul", { class: "plain" }, rooms.map(room))),
  };
}
