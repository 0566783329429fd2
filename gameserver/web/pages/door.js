// The way into somebody else's room: a name, what to bring, and a seat or a place to watch from.

import { attempt, button, h, oneAtATime, redraw, say } from "../dom.js";
import { enter, holdsSeat, lookUp, place, roomPath, startOver } from "../place.js";
import { catalogue, session } from "../session.js";
import { loadoutForm } from "../views.js";

export const nameField = (value = session.name) =>
  h("input", { class: "grow", value, maxlength: 48, autocomplete: "nickname", disabled: session.signedIn });

export const wayBack = () => place.code && h("a", { href: roomPath() }, `Return to room ${place.code}`);

/** The room with that code, and whether a newcomer may expect a seat in it. */
export async function inspect(code) {
  const about = await lookUp(code);
  if (!about) return { code, open: true };
  const game = (await catalogue()).get(about.game);
  const admits = about.phase === "lobby" ? !about.public : about.phase === "playing" && game.kind === "realtime";
  return { code, game, players: about.players, open: admits && about.players.length < game.max_players };
}

export async function goIn({ code, open }, name, how) {
  const client = await startOver(name, open || how.watching ? null : `Room ${code} has no free seat, so you may only get to watch.`);
  const refusal = await enter(client, code, how);
  if (refusal) say(`${refusal.message}. You are watching.`);
}

export async function door({ root, go, kind }, code) {
  const found = await inspect(code);
  const { game, players, open } = found;
  const [name, loadout] = [nameField(history.state?.name), game && open ? await loadoutForm(game) : null];
  const alone = oneAtATime();
  const choose = (watching) => alone(async () => {
    await goIn(found, name.value, { watching, loadout: loadout?.read() });
    go(roomPath(), { replace: true });
  });
  document.title = `Room ${code}`;
  redraw(root, h("form", { class: "panel door", onsubmit: attempt(choose(false)) },
    h("div", { class: "row" }, h("h1", {}, game?.title ?? "Room"), h("span", { class: "code" }, code)),
    players?.length > 0 && h("p", { class: "dim" }, `With ${players.slice(0, 8).map((player) => player.name).join(", ")}.`, !open && " It has no free seat."),
    holdsSeat() && h("p", {}, "You have a seat elsewhere. ", wayBack()),
    h("label", {}, "Your name", name), loadout?.elements,
    h("div", { class: "row" }, h("button", { class: kind === "r" && "primary" }, "Join"), button("Watch", choose(true), { class: kind === "w" && "primary" }))));
  if (!holdsSeat()) name.focus();
}
