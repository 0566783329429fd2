// The first page: a name, the player's rooms, a code, and the games.

import { attempt, button, h, oneAtATime, redraw } from "../dom.js";
import { form } from "../forms.js";
import { connectAs } from "../identity.js";
import { follow, makeWayFor, roomPath } from "../own-rooms.js";
import { startSearch } from "../search.js";
import { catalogue, session, waysIn } from "../session.js";
import { loadoutForm, takesLoadout, viewOf } from "../views.js";
import { accountLinks, guestOffers } from "./account-offers.js";
import { pageLinks } from "./game.js";
import { describeRoom, enterRoom, nameField } from "./invitation.js";
import { defaultLevel } from "./room/lobby.js";
import { roomList } from "./room-list.js";
import { openTournaments } from "./tournaments.js";

/** The code in what was typed or pasted, which may be a room's link. */
const codeIn = (text) => (text.match(/\/[rw]\/([a-z0-9]+)/i)?.[1] ?? text).trim().toUpperCase();

export async function home({ root, go, signal }) {
  document.title = "Games";
  const games = await catalogue();
  const name = nameField();
  const hasName = Boolean(session.token) || (await waysIn()).guests;
  const code = h("input", { class: "grow", required: true, placeholder: "K7QF, or a link", autocapitalize: "characters", autocomplete: "off" });
  const exclusively = oneAtATime();

  const visit = (watching) => exclusively(async () => {
    const wanted = codeIn(code.value);
    if (!wanted) throw new Error("Type the room's code first");
    if (!hasName) return go(`/sign-in?room=${wanted}`);
    if (!session.token) await connectAs(name.value);
    const found = await describeRoom(wanted);
    const mustChooseLoadout = !watching && found.game && !found.obstacle && takesLoadout(found.game);
    if (mustChooseLoadout) return go(`/r/${wanted}`, { state: { name: name.value } });
    go(roomPath(await enterRoom(found, name.value, { watching })));
  });

  async function connectFor(game) {
    if (!hasName) {
      go("/sign-in");
      throw new Error("Sign in to play");
    }
    const connection = await connectAs(name.value);
    await makeWayFor(game);
    return connection;
  }

  redraw(root,
    h("div", { class: "grid pair" },
      h("section", { class: "panel" }, hasName && h("label", {}, "Your name", name), await guestOffers(go), await accountLinks()),
      h("form", { class: "panel", onsubmit: attempt(visit(false)) }, h("label", {}, "Room code", code),
        h("div", { class: "row" }, h("button", {}, "Join"), button("Watch", visit(true))))),
    await roomList(games, signal),
    await openTournaments(games),
    h("h1", {}, "Pick a game"),
    h("div", { class: "grid tiles" }, await Promise.all([...games.values()].map((game, index) => tile(game, index, { exclusively, connectFor, go })))));
}

async function tile(game, index, { exclusively, connectFor, go }) {
  const options = form(game.options);
  const loadoutFields = h("div", { class: "fields" });
  let loadout = null;
  const offerLoadouts = attempt(async () => {
    loadout ??= await loadoutForm(game);
    redraw(loadoutFields, loadout.elements);
  });

  const watchArena = exclusively(async () => {
    await connectFor(game);
    go(`/w/${game.standing}`);
  });
  const search = exclusively(async () => {
    await connectFor(game);
    await startSearch(game, options.readChecked(), loadout?.readChecked());
  });
  const open = (withBots) => exclusively(async () => {
    const connection = await connectFor(game);
    const presets = withBots ? (await viewOf(game)).botOptions : {};
    const room = follow(await connection.create(game.name, { ...presets, ...options.readChecked() }, loadout?.readChecked()));
    const bots = Math.min(Math.max(2, game.min_players), game.max_players) - 1;
    try {
      for (let added = 0; withBots && added < bots; added++) await room.send("add_bot", { level: defaultLevel(game) });
      if (withBots) await room.send("start_game");
    } finally {
      go(roomPath(room));
    }
  });
  const seats = game.min_players === game.max_players ? game.min_players : `${game.min_players} to ${game.max_players}`;
  return h("section", { class: `panel tile hue-${index % 6}`, "aria-label": game.title },
    h("div", { class: "seat" }, h("span", { class: "avatar", "aria-hidden": "true", "data-initial": [...game.title][0] }),
      h("div", {}, h("h2", {}, game.title),
        h("p", { class: "dim small" }, `${seats} ${game.max_players > 1 ? "players" : "player"} · ${game.kind === "turns" ? "in turns" : "realtime"}`))),
    h("p", { class: "dim about" }, game.about),
    h("div", { class: "ways" },
      button("Play a bot", open(true), { class: "primary" }),
      button("Create a room", open(false)),
      game.standing ? button("Open the arena", watchArena) : button("Find a match", search)),
    await pageLinks(game),
    (options.elements.length > 0 || takesLoadout(game)) && h("details", { ontoggle: offerLoadouts },
      h("summary", {}, "Options"), h("div", { class: "stack small" }, h("div", { class: "fields" }, options.elements), loadoutFields)));
}
