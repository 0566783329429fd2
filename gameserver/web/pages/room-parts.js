// The parts of the room page that every game shares: the turn, the seats, the podium and the chat.

import { attempt, button, every, h, oneAtATime } from "../dom.js";
import { isSystemLine, currentRoom } from "../current-room.js";
import { duration } from "../stopwatch.js";

const MAX_SEATS_SHOWN = 16;

export function turnClock(game, signal) {
  const element = h("span", { class: "tag", role: "timer" });
  function run() {
    const seconds = currentRoom.secondsLeft(game.turn_seconds);
    return Object.assign(element, { hidden: seconds === null, textContent: duration(seconds ?? 0) });
  }
  every(0.25, signal, run);
  return run;
}

export function turnLine({ view, you }, about, clock) {
  if (about.phase !== "playing" || !(view.paused || view.current_turn)) return null;
  const mine = view.current_turn === you && !view.paused;
  const whoseTurn = mine ? "Your turn" : `${view.current_turn} is playing`;
  const text = view.paused ? `Paused by ${view.paused_by}` : whoseTurn;
  return h("div", { class: "row" }, h("span", { class: ["turn", mine && "mine"], role: "status" }, text), view.current_turn && clock);
}

export function seats({ players, leader, you, phase }, { view, game }) {
  const tags = ({ name, is_ai: isBot, seat, team }) => [name === you && "you", name === leader && "leader", isBot && "bot",
    game.kind === "turns" && Number.isInteger(seat) && `seat ${seat}`,
    Number.isInteger(team) && `team ${team + 1}`,
    view.leaderboard?.[name]?.position && phase === "playing" && `place ${view.leaderboard[name].position}`];
  return players.length > 0 && h("section", { class: "panel", "aria-label": "Players" }, h("h3", {}, `Players: ${players.length}`),
    h("ul", { class: "plain" }, players.slice(0, MAX_SEATS_SHOWN).map((player) =>
      h("li", { class: "row" }, player.name, tags(player).filter(Boolean).map((tag) => h("span", { class: "tag" }, tag))))));
}

export function podium({ view, you, game }, quit) {
  const rows = Object.entries(view.leaderboard).sort(([, one], [, other]) => one.position - other.position);
  const winners = rows.filter(([, row]) => row.position === 1).map(([name]) => name);
  const drawn = winners.length > 1 && winners.length === rows.length;
  let headline = "The match is over";
  if (drawn) headline = "A draw";
  else if (winners.includes(you)) headline = "You win";
  else if (winners.length) headline = `${winners.join(" and ")} won`;
  return h("section", { class: "panel", id: "result" }, h("h2", { role: "status" }, headline),
    h("ol", { class: "podium" }, rows.slice(0, 8).map(([name, { position, ...rewards }]) =>
      h("li", { class: `place-${position}` }, name,
        Object.entries(rewards).map(([what, amount]) => h("div", { class: "dim small" }, `${amount} ${what.replaceAll("_", " ")}`)),
        h("b", {}, String(position))))),
    h("div", { class: "row" }, button("Play again", quit, { class: "primary" }),
      game.kind === "turns" && h("a", { class: "button", href: "/replays" }, "Replays")));
}

export function chat(client, seated, signal) {
  const log = h("ul", { class: "plain log", role: "log", tabindex: 0, "aria-label": "Chat" });
  const input = h("input", { class: "grow", maxlength: 240, required: true, "aria-label": "Message", autocomplete: "off" });
  const send = attempt(oneAtATime()(() => client.chat(input.value).then(() => (input.value = ""))));
  const panel = h("section", { class: "panel", hidden: !seated }, h("h3", {}, "Chat"), log,
    seated && h("form", { class: "row", onsubmit: send }, input, h("button", {}, "Send")));
  const add = (line) => {
    log.append(isSystemLine(line) ? h("li", { class: "dim" }, line.msg) : h("li", {}, h("b", {}, h("bdi", {}, line.owner), ": "), line.msg));
    if (log.childElementCount > 200) log.firstChild.remove();
    panel.hidden = false;
    requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  };
  currentRoom.chat.forEach(add);
  signal.addEventListener("abort", client.on("chat", add));
  return panel;
}
