// The page that an invitation opens: pick a name and a loadout, then join the room or watch it.

import { attempt, button, h, oneAtATime, redraw, say } from "../dom.js";
import { enter, holdsSeat, lookUp, currentRoom, roomPath, connectOutsideRoom } from "../current-room.js";
import { catalogue, session } from "../session.js";
import { loadoutForm } from "../views.js";

export const nameField = (value = session.name) =>
  h("input", { class: "grow", value, maxlength: 48, autocomplete: "nickname", disabled: session.signedIn });

export const returnLink = () => currentRoom.code && h("a", { href: roomPath() }, `Return to room ${currentRoom.code}`);

/** Resolves to the room's game and players. `open` says whether a newcomer may expect a seat. */
export async function describeRoom(code) {
  const about = await lookUp(code);
  if (!about) return { code, open: true };
  const game = (await catalogue()).get(about.game);
  // The server gives the players' seat numbers only in a realtime game and at an open table.
  const takesNewcomers = game.kind === "realtime" || about.players.some((player) => "seat" in player);
  const admits = about.phase === "lobby" ? !about.public : about.phase === "playing" && takesNewcomers;
  return { code, game, players: about.players, open: admits && about.players.length < game.max_players };
}

export async function enterRoom({ code, open }, name, how) {
  const warning = open || how.watching ? null : `Room ${code} has no free seat, so you may only get to watch.`;
  const client = await connectOutsideRoom(name, warning);
  const refusal = await enter(client, code, how);
  if (refusal) say(`${refusal.message}. You are watching.`);
}

export async function invitation({ root, go, kind }, code) {
  const found = await describeRoom(code);
  const { game, players, open } = found;
  const name = nameField(history.state?.name);
  const loadout = game && open ? await loadoutForm(game) : null;
  const exclusively = oneAtATime();
  const choose = (watching) => exclusively(async () => {
    await enterRoom(found, name.value, { watching, loadout: loadout?.read() });
    go(roomPath(), { replace: true });
  });
  document.title = `Room ${code}`;
  redraw(root, h("form", { class: "panel invitation", onsubmit: attempt(choose(false)) },
    h("div", { class: "row" }, h("h1", {}, game?.title ?? "Room"), h("span", { class: "code" }, code)),
    players?.length > 0 && h("p", { class: "dim" }, `With ${players.slice(0, 8).map((player) => player.name).join(", ")}.`, !open && " It has no free seat."),
    holdsSeat() && h("p", {}, "You have a seat elsewhere. ", returnLink()),
    h("label", {}, "Your name", name), loadout?.elements,
    h("div", { class: "row" }, h("button", { class: kind === "r" && "primary" }, "Join"), button("Watch", choose(true), { class: kind === "w" && "primary" }))));
  if (!holdsSeat()) name.focus();
}
