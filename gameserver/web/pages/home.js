// The first page: a name, a game, and four ways to start.

import { attempt, button, h, redraw, say } from "../dom.js";
import { form } from "../generic.js";
import { call, catalogue, session } from "../session.js";
import { viewOf } from "../views.js";

export async function home(page) {
  const { root, go } = page;
  document.title = "Games";
  const games = await catalogue();
  const name = h("input", { class: "grow", value: session.name, maxlength: 48, autocomplete: "nickname", disabled: session.signedIn });
  const code = h("input", { class: "grow", required: true, placeholder: "K7QF", autocapitalize: "characters", autocomplete: "off" });
  const current = session.client?.code;
  const searching = h("section", { class: "panel", role: "status", hidden: true });

  async function connect() {
    if (session.client?.code && !session.client.view.finished && !session.watching) {
      if (!confirm(`Give up your seat in room ${session.client.code}?`)) throw new Error("You are still in that room");
    }
    if (session.client?.code) await session.client.leave().catch(() => {});
    session.chat = [];
    return session.connect(name.value);
  }

  async function search(game, ...choices) {
    const client = await connect();
    const stop = () => client.code === null && client.leave().catch(() => {});
    await client.search(game.name, ...choices);
    page.signal.addEventListener("abort", stop);
    for (const section of root.children) section.hidden = section !== searching;
    redraw(searching, h("h1", {}, `Looking for a match of ${game.title}…`),
      h("p", { class: "dim" }, "It starts as soon as enough players are searching."), h("div", {}, button("Cancel", () => go("/", true))));
    await client.until(() => client.code || page.signal.aborted);
    if (!page.signal.aborted) go(`/r/${client.code}`);
  }

  const visit = (kind) => async () => {
    if (!code.value.trim()) throw new Error("Type the room's code first");
    await connect();
    go(`/${kind}/${encodeURIComponent(code.value.trim().toUpperCase())}`);
  };
  redraw(root,
    current && h("section", { class: "panel" }, h("a", { href: `/${session.watching ? "w" : "r"}/${current}` }, `Return to room ${current}`)),
    h("div", { class: "grid pair" },
      h("section", { class: "panel" }, h("label", {}, "Your name", name), account(name, () => go("/", true))),
      h("form", { class: "panel", onsubmit: attempt(visit("r")) }, h("label", {}, "Room code", code),
        h("div", { class: "row" }, h("button", {}, "Join"), button("Watch", visit("w"))))),
    h("h1", {}, "Pick a game"),
    h("div", { class: "grid" }, [...games.values()].map((game) => tile(game, connect, search, go))),
    searching);
}

function tile(game, connect, search, go) {
  const options = form(game.options);
  let loadout = form(game.loadout);
  const [extras, brought] = [h("div", { class: "stack small" }, options.elements), h("div", { class: "stack" }, loadout.elements)];
  extras.append(brought);
  const offerLoadouts = attempt(async () => {
    const offered = !loadout.own && (await (await viewOf(game)).loadouts?.());
    if (!offered) return;
    const select = h("select", {}, offered.map(({ label }) => h("option", {}, label)));
    redraw(brought, h("label", {}, "Bring", select));
    loadout = { own: true, read: () => offered[select.selectedIndex].value };
  });

  const open = (withBots) => async () => {
    const client = await connect();
    await client.create(game.name, options.read(), loadout.read());
    const bots = Math.min(Math.max(2, game.min_players), game.max_players) - 1;
    const level = game.own_bot || game.kind === "realtime" ? null : "medium";
    for (let added = 0; withBots && added < bots; added++) await client.act("add_bot", { level });
    if (withBots) await client.act("start_game");
    go(`/r/${client.code}`);
  };
  const seats = game.min_players === game.max_players ? game.min_players : `${game.min_players} to ${game.max_players}`;
  return h("section", { class: "panel", "aria-label": game.title },
    h("div", { class: "row spread" }, h("h2", {}, game.title), h("span", { class: "tag" }, `${seats} players · ${game.kind}`)),
    h("p", { class: "dim about" }, game.about),
    h("div", { class: "ways" },
      button("Play a bot", open(true), { class: "primary" }),
      button("Create a room", open(false)),
      game.standing
        ? button("Open the arena", async () => (await connect()) && go(`/w/${game.standing}`))
        : button("Find a match", () => search(game, options.read(), loadout.read()))),
    options.elements.length + loadout.elements.length > 0 && h("details", { ontoggle: offerLoadouts }, h("summary", {}, "Options"), extras));
}

function account(name, refresh) {
  if (session.signedIn) return h("div", {}, button("Sign out", () => session.signOut().finally(refresh)));
  const email = h("input", { class: "grow", type: "email", required: true, autocomplete: "username" });
  const password = h("input", { class: "grow", type: "password", required: true, autocomplete: "current-password" });
  const signIn = () => session.signIn(email.value, password.value).then(refresh);
  const signUp = async () => {
    await call("/api/accounts", { body: { name: name.value, email: email.value, password: password.value } });
    say("Your account is ready");
    await signIn();
  };
  return h("details", {}, h("summary", {}, "Sign in, to keep your name and rating"),
    h("form", { class: "stack", onsubmit: attempt(signIn) }, h("label", {}, "Email", email), h("label", {}, "Password", password),
      h("div", { class: "row" }, h("button", {}, "Sign in"), button("Create an account", signUp))));
}
