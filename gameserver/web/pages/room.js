// A room: its lobby, its match in the game's view, the seats and the chat.

import { attempt, button, every, h, redraw, say, words } from "../dom.js";
import { catalogue, session } from "../session.js";
import { viewOf } from "../views.js";

const ENDINGS = { game_cancelled: "You are out of that room: it was closed, or you were removed", replaced: "Your seat is now in another tab" };
const MOST_SEATS_SHOWN = 16;

export async function room({ root, kind, id, signal, go }) {
  const [code, client] = [decodeURIComponent(id).trim().toUpperCase(), await session.connect()];
  session.watching = kind === "w";
  if (client.code !== code) {
    if (client.code) await client.leave();
    session.chat = [];
    await (session.watching ? client.watch(code) : client.join(code)).catch((refusal) => {
      if (!["already_started", "room_full", "not_matched", "seat_lost"].includes(refusal.code)) throw refusal;
      say(`${refusal.message}. You are watching.`);
      session.watching = true;
      return client.watch(code);
    });
  }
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
    game, code, signal, net: client.net, view: {}, actions: [], you: null, public: about.public,
    act: ({ event, ...fields }) => attempt(() => client.act(event, fields))().then(refresh),
  };
  let [update, asked] = [null, 0];

  async function refresh() {
    const mine = ++asked;
    const wantsActions = game.kind === "turns" && about.you !== null;
    const answers = await Promise.all([client.act("get_room"), wantsActions && client.act("get_actions")]).catch(() => null);
    if (!answers || mine !== asked || signal.aborted) return;
    about = answers[0];
    Object.assign(table, { view: client.view, actions: answers[1]?.actions ?? [], you: about.you });
    const started = about.phase !== "lobby" && "players" in table.view;
    board.hidden = !started;
    if (started) (update ??= mount(board, table) ?? (() => {}))();
    redraw(parts.notice, about.phase === "lobby" ? lobby() : table.view.leaderboard && about.phase === "finished" && podium(table));
    redraw(parts.turn, turnLine(table, about, clock.element));
    redraw(parts.seats, seats(about, table.view));
    redraw(parts.tools, tools());
    for (const part of Object.values(parts)) part.hidden = !part.childElementCount;
  }

  function lobby() {
    const link = `${location.origin}/r/${code}`;
    const addBot = () => client.act("add_bot", { level: game.kind === "turns" && level.value !== "standard" ? level.value : null });
    return h("section", { class: "panel" }, h("h2", {}, "Waiting for players"),
      !about.public && [h("p", { class: "dim" }, "Give your friends the code, or this link:"), h("pre", {}, link)],
      about.you !== null && about.you === about.leader
        ? h("div", { class: "row" },
          button("Start", () => client.act("start_game"), { class: "primary", disabled: about.players.length < game.min_players }),
          button("Add a bot", addBot, { disabled: about.players.length >= game.max_players }), game.kind === "turns" && level)
        : h("p", {}, about.public ? "The match starts in a moment." : `${about.leader} will start the match.`),
      about.players.length < game.min_players && h("p", { class: "dim small" }, `It needs ${game.min_players} players.`));
  }

  function tools() {
    const playing = about.phase === "playing" && about.you !== null;
    const sure = (question, work) => () => (!playing || confirm(question)) && work();
    const bare = game.anytime.filter((event) => !game.actions[event].required.length);
    return h("div", { class: "row" },
      playing && !about.public && button(table.view.paused ? "Resume" : "Pause", () => client.act("pause_game", !table.view.paused), { "data-key": "pause" }),
      playing && bare.map((event) => button(words(event), sure(`${words(event)}?`, () => table.act({ event })))),
      button("Leave", sure("Give up your seat?", () => client.leave().finally(() => go("/")))));
  }

  const stops = [
    ...["users_waiting", "game_owner", "game_update", "entered"].map((event) => client.on(event, refresh)),
    ...Object.entries(ENDINGS).map(([event, text]) => client.on(event, () => part(text))),
    client.on("lost", (refusal) => part(refusal.message)),
    client.on("game_update", clock.notice),
    client.on("chat", () => about.phase === "lobby" && refresh()),
  ];
  const part = (text) => {
    say(text);
    go("/", true);
  };
  signal.addEventListener("abort", () => stops.forEach((stop) => stop()));
  clock.notice(client.view);
  redraw(root,
    h("div", { class: "row spread" },
      h("div", { class: "row" }, h("h1", {}, game.title), h("span", { class: "code", id: "code" }, code), about.you === null && h("span", { class: "tag" }, "watching")),
      parts.tools),
    h("div", { class: "room" },
      h("div", { class: "stack" }, parts.turn, parts.notice, board),
      h("aside", { class: "stack" }, parts.seats, chat(client, about.you !== null, signal))));
  await refresh();
}

function turnClock(game, signal) {
  const element = h("span", { class: "tag", role: "timer" });
  let [left, paused, last] = [0, false, performance.now()];
  function run() {
    const now = performance.now();
    left = Math.max(0, left - (paused ? 0 : (now - last) / 1000));
    last = now;
    element.textContent = `${Math.ceil(left)} s`;
  }
  every(0.25, signal, run);
  const notice = (update) => {
    run();
    if ("current_turn" in update) left = update.remaining_turn_secs ?? game.turn_seconds;
    paused = update.paused ?? paused;
    run();
  };
  return { element, notice };
}

function turnLine({ view, you }, about, clock) {
  if (about.phase !== "playing" || !(view.paused || view.current_turn)) return null;
  const mine = view.current_turn === you && !view.paused;
  const text = view.paused ? `Paused by ${view.paused_by}` : mine ? "Your turn" : `${view.current_turn} is playing`;
  return h("div", { class: "row" }, h("span", { class: ["turn", mine && "mine"], role: "status" }, text), view.current_turn && clock);
}

function seats({ players, leader, you, phase }, view) {
  const tags = ({ name, is_ai: isBot }) => [name === you && "you", name === leader && "leader", isBot && "bot",
    view.leaderboard?.[name]?.position && phase === "playing" && `place ${view.leaderboard[name].position}`];
  return h("section", { class: "panel", "aria-label": "Players" }, h("h3", {}, `Players: ${players.length}`),
    h("ul", { class: "plain" }, players.slice(0, MOST_SEATS_SHOWN).map((player) =>
      h("li", { class: "row" }, player.name, tags(player).filter(Boolean).map((tag) => h("span", { class: "tag" }, tag))))));
}

function podium({ view, you, game }) {
  const rows = Object.entries(view.leaderboard).sort(([, one], [, other]) => one.position - other.position);
  const winners = rows.filter(([, row]) => row.position === 1).map(([name]) => name);
  const drawn = winners.length > 1 && winners.length === rows.length;
  const headline = drawn ? "A draw" : winners.includes(you) ? "You win" : winners.length ? `${winners.join(" and ")} won` : "The match is over";
  return h("section", { class: "panel", id: "result" }, h("h2", { role: "status" }, headline),
    h("ol", { class: "podium" }, rows.slice(0, 8).map(([name, { position, ...rewards }]) =>
      h("li", { class: `place-${position}` }, name,
        Object.entries(rewards).map(([what, amount]) => h("div", { class: "dim small" }, `${amount} ${what.replaceAll("_", " ")}`)),
        h("b", {}, String(position))))),
    h("div", { class: "row" }, h("a", { class: "button primary", href: "/" }, "Play again"),
      game.kind === "turns" && h("a", { class: "button", href: "/replays" }, "Replays")));
}

function chat(client, seated, signal) {
  const log = h("ul", { class: "plain log", role: "log", tabindex: 0, "aria-label": "Chat" });
  const input = h("input", { class: "grow", maxlength: 240, required: true, "aria-label": "Message", autocomplete: "off" });
  const add = ({ owner, msg }) => {
    log.append(/^\[.*\]$/.test(owner) ? h("li", { class: "dim" }, msg) : h("li", {}, h("b", {}, h("bdi", {}, owner), ": "), msg));
    if (log.childElementCount > 200) log.firstChild.remove();
    log.scrollTop = log.scrollHeight;
  };
  session.chat.forEach(add);
  signal.addEventListener("abort", client.on("chat", add));
  const send = attempt(() => client.chat(input.value).then(() => (input.value = "")));
  return h("section", { class: "panel" }, h("h3", {}, "Chat"), log,
    seated && h("form", { class: "row", onsubmit: send }, input, h("button", {}, "Send")));
}
