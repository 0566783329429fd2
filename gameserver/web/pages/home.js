// The first page: a name, a game, and four ways to start.

import { attempt, button, h, oneAtATime, redraw, say } from "../dom.js";
import { form } from "../generic.js";
import { enter, currentRoom, roomPath, signIn, signOut, connectOutsideRoom } from "../current-room.js";
import { call, catalogue, session } from "../session.js";
import { loadoutForm, takesLoadout } from "../views.js";
import { enterRoom, describeRoom, nameField, returnLink } from "./invitation.js";

export async function home(page) {
  const { root, go } = page;
  document.title = "Games";
  const games = await catalogue();
  const name = nameField();
  const code = h("input", { class: "grow", required: true, placeholder: "K7QF", autocapitalize: "characters", autocomplete: "off" });
  const roomStatus = h("section", { class: "panel", role: "status", hidden: true });
  const searching = h("section", { class: "panel", role: "status", hidden: true });
  const exclusively = oneAtATime();
  const connect = () => connectOutsideRoom(name.value);
  const reload = () => go("/", { replace: true });

  function showRoomStatus() {
    redraw(roomStatus, returnLink() ?? currentRoom.exitReason);
    roomStatus.hidden = !roomStatus.hasChildNodes();
    currentRoom.exitReason = null;
  }

  async function search(game, ...choices) {
    const client = await connect();
    const stop = () => client.code === null && client.leave().catch(() => {});
    await client.search(game.name, ...choices);
    if (page.signal.aborted) return stop();
    page.signal.addEventListener("abort", stop);
    for (const section of root.children) section.hidden = section !== searching;
    redraw(searching, h("h1", {}, `Looking for a match of ${game.title}…`),
      h("p", { class: "dim" }, "It starts as soon as enough players are searching."), h("div", {}, button("Cancel", reload)));
    await client.until(() => client.code || page.signal.aborted);
    go(roomPath());
  }

  const visit = (watching) => exclusively(async () => {
    const wanted = code.value.trim().toUpperCase();
    if (!wanted) throw new Error("Type the room's code first");
    if (wanted === currentRoom.code && (watching || !currentRoom.watching)) return go(roomPath());
    if (!session.token) await connect();
    const found = await describeRoom(wanted);
    const mustChooseLoadout = !watching && found.open && found.game && takesLoadout(found.game);
    if (mustChooseLoadout) return go(`/r/${wanted}`, { state: { name: name.value } });
    await enterRoom(found, name.value, { watching });
    go(roomPath());
  });
  currentRoom.addEventListener("ended", showRoomStatus, { signal: page.signal });
  showRoomStatus();
  redraw(root, roomStatus,
    h("div", { class: "grid pair" },
      h("section", { class: "panel" }, h("label", {}, "Your name", name), account(name, exclusively, reload)),
      h("form", { class: "panel", onsubmit: attempt(visit(false)) }, h("label", {}, "Room code", code),
        h("div", { class: "row" }, h("button", {}, "Join"), button("Watch", visit(true))))),
    h("h1", {}, "Pick a game"),
    h("div", { class: "grid" }, [...games.values()].map((game) => tile(game, { exclusively, connect, search, go }))),
    searching);
}

function tile(game, { exclusively, connect, search, go }) {
  const options = form(game.options);
  const loadoutFields = h("div", { class: "stack" });
  let loadout = null;
  const offerLoadouts = attempt(async () => {
    loadout ??= await loadoutForm(game);
    redraw(loadoutFields, loadout.elements);
  });

  const watchArena = exclusively(async () => {
    if (currentRoom.code !== game.standing) await enter(await connect(), game.standing, { watching: true });
    go(roomPath());
  });
  const open = (withBots) => exclusively(async () => {
    const client = await connect();
    await client.create(game.name, options.read(), loadout?.read());
    const bots = Math.min(Math.max(2, game.min_players), game.max_players) - 1;
    const level = game.own_bot || game.kind === "realtime" ? null : "medium";
    try {
      for (let added = 0; withBots && added < bots; added++) await client.act("add_bot", { level });
      if (withBots) await client.act("start_game");
    } finally {
      if (currentRoom.code) go(roomPath());
    }
  });
  const seats = game.min_players === game.max_players ? game.min_players : `${game.min_players} to ${game.max_players}`;
  return h("section", { class: "panel", "aria-label": game.title },
    h("div", { class: "row spread" }, h("h2", {}, game.title), h("span", { class: "tag" }, `${seats} players · ${game.kind}`)),
    h("p", { class: "dim about" }, game.about),
    h("div", { class: "ways" },
      button("Play a bot", open(true), { class: "primary" }),
      button("Create a room", open(false)),
      game.standing
        ? button("Open the arena", watchArena)
        : button("Find a match", exclusively(() => search(game, options.read(), loadout?.read())))),
    (options.elements.length > 0 || takesLoadout(game)) && h("details", { ontoggle: offerLoadouts },
      h("summary", {}, "Options"), h("div", { class: "stack small" }, options.elements, loadoutFields)));
}

function account(name, exclusively, refresh) {
  if (session.signedIn) return h("div", {}, button("Sign out", exclusively(() => signOut().finally(refresh))));
  const email = h("input", { class: "grow", type: "email", required: true, autocomplete: "username" });
  const password = h("input", { class: "grow", type: "password", required: true, autocomplete: "current-password" });
  const logIn = () => signIn(email.value, password.value).then(refresh);
  const signUp = async () => {
    await call("/api/accounts", { body: { name: name.value, email: email.value, password: password.value } });
    say("Your account is ready");
    await logIn();
  };
  return h("details", {}, h("summary", {}, "Sign in, to keep your name and rating"),
    h("form", { class: "stack", onsubmit: attempt(exclusively(logIn)) }, h("label", {}, "Email", email), h("label", {}, "Password", password),
      h("div", { class: "row" }, h("button", {}, "Sign in"), button("Create an account", exclusively(signUp)))));
}
