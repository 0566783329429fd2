// The operator's page: it asks for the token, and then shows one section at a time.

import { watchAim } from "../clicks.js";
import { attempt, button, every, h, hush, oneAtATime, patch, redraw } from "../dom.js";
import { call } from "../session.js";
import { tabStorage } from "../storage.js";
import { announcement } from "./operator/announcement.js";
import { database } from "./operator/database.js";
import { games } from "./operator/games.js";
import { log } from "./operator/log.js";
import { openRoom } from "./operator/open-room.js";
import { players } from "./operator/players.js";
import { profiles } from "./operator/profiles.js";
import { reports } from "./operator/reports.js";
import { rooms } from "./operator/rooms.js";
import { setAside } from "./operator/set-aside.js";
import { settings } from "./operator/settings.js";
import { tournaments } from "./operator/tournaments.js";
import { webhooks } from "./operator/webhooks.js";

/**
 * Each section, under the title of its tab. A section is a function that is called as its tab opens, with:
 * - `root`, the element to fill,
 * - `ask(route, body)`, which calls a route under `/api/operator/`, and posts if there is a body,
 * - `change(label, subject, route, body, { asks })`, which makes a button that confirms, posts and refreshes,
 * - `refresh()`, and `show(title, wanted)`, which opens another section and gives it `wanted`.
 * It may return `{ load, draw }`. Then `draw` gets what `load` resolves to, at once and every 2 seconds,
 * except while the mouse rests on a button. A section whose buttons never move says `isSteady`, and is drawn then too.
 */
const SECTIONS = {
  Rooms: rooms,
  Players: players,
  Reports: reports,
  Announcement: announcement,
  Tournaments: tournaments,
  "Open a room": openRoom,
  "Set aside": setAside,
  Profiles: profiles,
  Webhooks: webhooks,
  Games: games,
  Database: database,
  Settings: settings,
  Log: log,
};

export async function operator({ root, signal }) {
  document.title = "Operator";
  const tokenInput = h("input", { class: "grow", type: "password", required: true, autocomplete: "off" });
  const tokenForm = h("form", { class: "panel", onsubmit: attempt(oneAtATime()(() => enter(tokenInput.value.trim()))) },
    h("div", { class: "row" }, h("label", { class: "grow" }, "Token", tokenInput), h("button", { class: "primary" }, "Open")));
  const [tabs, body] = [h("nav", { class: "tabs", "aria-label": "Sections" }), h("div", { class: "stack" })];
  let token = tabStorage.getItem("operator");
  let section;
  let latestRefresh = 0;
  const isAiming = watchAim(body);
  redraw(root, h("h1", {}, "Operator"), tokenForm);

  const ask = (route, body) => call(`/api/operator/${route}`, { token, body });

  const change = (label, subject, route, body, { asks = true } = {}) => button(label, async () => {
    if (asks && !confirm(`${label} ${subject}?`)) return;
    await ask(route, body);
    await refresh();
  }, { class: "slim", "data-key": route + JSON.stringify(body), "aria-label": `${label} ${subject}` });

  async function enter(typed) {
    token = typed;
    await ask("status").catch((refusal) => {
      if (refusal.code !== "unauthorized") throw refusal;
      tabStorage.removeItem("operator");
      throw new Error("That is not the operator's token");
    });
    hush();
    tabStorage.setItem("operator", token);
    tokenForm.replaceWith(tabs, body);
    every(2, signal, attempt(() => refresh({ isTimed: true })));
    const last = tabStorage.getItem("operator-section");
    await show(Object.hasOwn(SECTIONS, last) ? last : Object.keys(SECTIONS)[0]);
  }

  async function show(title, wanted) {
    tabStorage.setItem("operator-section", title);
    patch(tabs, Object.keys(SECTIONS).map((each) => button(each, () => show(each), { "aria-current": each === title && "page" })));
    const sectionRoot = h("div", { class: "stack" });
    redraw(body, sectionRoot);
    section = SECTIONS[title]({ root: sectionRoot, ask, change, refresh, show, wanted });
    await refresh();
  }

  async function refresh({ isTimed = false } = {}) {
    const number = ++latestRefresh;
    if (!section) return;
    const answer = await section.load();
    // An answer may be overtaken by a later one. And a button that moved while it is pressed would lose its click.
    if (number !== latestRefresh || body.querySelector("button:active")) return;
    if (!isTimed || section.isSteady || !isAiming()) section.draw(answer);
  }

  if (token) await attempt(() => enter(token))();
}
