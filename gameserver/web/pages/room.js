// A room: its lobby, its match in the game's view, the seats and the chat.

import { PASSING } from "../client/client.js";
import { attempt, button, focus, h, redraw, say, words } from "../dom.js";
import { connect, enter, holdsSeat, isSystemLine, leave, currentRoom, resume, roomPath } from "../current-room.js";
import { catalogue } from "../session.js";
import { viewOf } from "../views.js";
import { invitation } from "./invitation.js";
import { chat, podium, seats, turnClock, turnLine } from "./room-parts.js";

const RETRY_MS = 1000;

/** Opening an address never takes a seat or gives one up, because the Back button opens addresses too. */
export async function room(page) {
  const code = decodeURIComponent(page.id).trim().toUpperCase();
  const client = currentRoom.code === code ? await resume() : await connect();
  if (page.signal.aborted) return;
  if (page.kind === "w" && currentRoom.code !== code && !holdsSeat()) {
    await leave();
    await enter(client, code, { watching: true });
  }
  if (currentRoom.code !== code || (currentRoom.watching && page.kind === "r")) return invitation(page, code);
  if (page.signal.aborted) return;
  history.replaceState(null, "", roomPath());
  await showRoom(page, client, code);
}

async function showRoom({ root, signal, go }, client, code) {
  const goHome = () => go("/", { replace: true });
  const quit = () => leave().then(goHome);
  currentRoom.addEventListener("ended", goHome, { signal });
  let about = await client.act("get_room");
  const game = (await catalogue()).get(about.game);
  const mount = (await viewOf(game)).default;
  if (signal.aborted) return;
  document.title = `${game.title} · ${code}`;

  const parts = Object.fromEntries(["tools", "turn", "notice", "seats"].map((name) => [name, h("div")]));
  const board = h("section", { class: "panel", id: "table", hidden: true });
  const clock = turnClock(game, signal);
  const level = h("select", { "aria-label": "The bot's level" }, [game.own_bot && "standard", "random", "easy", "medium", "hard"]
    .filter(Boolean).map((name) => h("option", { value: name, selected: name === "medium" && !game.own_bot }, words(name))));
  const table = {
    game, code, signal, net: client.net, view: {}, actions: [], events: [], you: null, public: about.public,
    act: ({ event, ...fields }) => attempt(() => client.act(event, fields))().then(refresh),
  };
  let update = null;
  let latestRefresh = 0;
  let drawnRefresh = 0;
  let drawnAbout = null;
  // The server does not tell a room's policy, so a button goes once it has been refused with one of these codes.
  const ruledOut = new Set();

  async function askUnlessRuledOut(refusalCode, event, argument) {
    await client.act(event, argument).catch((refusal) => {
      if (refusal.code === refusalCode) {
        ruledOut.add(refusalCode);
        drawnAbout = null;
        draw();
      }
      throw refusal;
    });
  }

  async function refresh() {
    if (signal.aborted) return;
    const thisRefresh = ++latestRefresh;
    const wantsActions = game.kind === "turns" && about.you !== null;
    const answers = await Promise.all([client.act("get_room"), wantsActions && client.act("get_actions")]).catch((refusal) => {
      if (thisRefresh !== latestRefresh || signal.aborted || !PASSING.includes(refusal.code)) return;
      say(refusal.message);
      setTimeout(() => {
        if (thisRefresh === latestRefresh) refresh();
      }, RETRY_MS);
    });
    if (!answers || thisRefresh !== latestRefresh || signal.aborted) return;
    about = answers[0];
    // There is nothing to draw between a `start_game` and the full update that follows it.
    if (about.phase !== "lobby" && !("players" in client.view)) return;
    Object.assign(table, { view: client.view, actions: answers[1]?.actions ?? [], you: about.you });
    drawnRefresh = thisRefresh;
    draw();
  }

  function updateView() {
    table.events = currentRoom.events.splice(0);
    update();
  }

  function draw() {
    const waiting = about.phase === "lobby";
    const focused = document.activeElement;
    const inNotice = parts.notice.contains(focused);
    board.hidden = waiting;
    if (!waiting) {
      update ??= mount(board, table) ?? (() => {});
      updateView();
      redraw(parts.notice, table.view.leaderboard && about.phase === "finished" && podium(table, quit));
    } else if (drawnAbout !== JSON.stringify(about)) {
      // The lobby is redrawn only when it has changed, because a redraw closes an open list.
      redraw(parts.notice, lobby());
    }
    drawnAbout = JSON.stringify(about);
    redraw(parts.turn, turnLine(table, about, clock()));
    redraw(parts.seats, seats(about, table));
    redraw(parts.tools, tools());
    for (const part of Object.values(parts)) part.hidden = !part.childElementCount;
    // Building the lobby moves the list of levels, which takes the focus from it.
    if (waiting && focused === level) focus(level);
    else if (inNotice && parts.notice.hidden && !board.contains(document.activeElement)) focus(board);
  }

  function lobby() {
    const link = `${location.origin}/r/${code}`;
    const addBot = () => askUnlessRuledOut("no_bots", "add_bot", { level: game.kind === "turns" && level.value !== "standard" ? level.value : null });
    return h("section", { class: "panel" }, h("h2", {}, "Waiting for players"),
      !about.public && [h("p", { class: "dim" }, "Give your friends the code, or this link:"), h("pre", {}, link)],
      about.you !== null && about.you === about.leader
        ? h("div", { class: "row" },
          button("Start", () => client.act("start_game"), { class: "primary", disabled: about.players.length < game.min_players }),
          !ruledOut.has("no_bots") &&
            [button("Add a bot", addBot, { disabled: about.players.length >= game.max_players }), game.kind === "turns" && level])
        : h("p", {}, about.public ? "The match starts in a moment." : `${about.leader} will start the match.`),
      about.players.length < game.min_players && h("p", { class: "dim small" }, `It needs ${game.min_players} players.`));
  }

  function tools() {
    const playing = about.phase === "playing" && about.you !== null;
    const confirmed = (question, work) => () => (!playing || confirm(question)) && work();
    const mayPause = !about.public && !ruledOut.has("not_pausable") && (!table.view.paused || table.view.paused_by === about.you);
    const togglePause = () => askUnlessRuledOut("not_pausable", "pause_game", !table.view.paused);
    const actionsWithoutFields = game.anytime.filter((event) => !game.actions[event].required.length);
    return h("div", { class: "row" },
      playing && mayPause && button(table.view.paused ? "Resume" : "Pause", togglePause, { "data-key": "pause" }),
      playing && actionsWithoutFields.map((event) => button(words(event), confirmed(`${words(event)}?`, () => table.act({ event })))),
      button("Leave", confirmed("Give up your seat?", quit)));
  }

  const unsubscribers = [
    ...["users_waiting", "game_owner", "game_update", "entered"].map((event) => client.on(event, refresh)),
    // An event that follows an update waits for that to be drawn, so that the view gets the two together.
    client.on("game_event", () => update && drawnRefresh === latestRefresh && updateView()),
    client.on("chat", (line) => about.phase === "lobby" && isSystemLine(line) && refresh()),
  ];
  signal.addEventListener("abort", () => unsubscribers.forEach((stop) => stop()));
  redraw(root,
    h("div", { class: "row spread" },
      h("div", { class: "row" }, h("h1", {}, game.title), h("span", { class: "code", id: "code" }, code), about.you === null && h("span", { class: "tag" }, "watching")),
      parts.tools),
    h("div", { class: ["room", code === game.standing && "standing"] },
      h("div", { class: "stack" }, parts.turn, parts.notice, board),
      h("aside", { class: "stack" }, parts.seats, chat(client, about.you !== null, signal))));
  await refresh();
}
