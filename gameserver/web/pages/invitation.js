// The page that an invitation opens: pick a name and a loadout, then join the room or watch it.

import { attempt, button, h, oneAtATime, redraw, say, words } from "../dom.js";
import { connectAs } from "../identity.js";
import { follow, lookUp, makeWayFor, roomPath } from "../own-rooms.js";
import { catalogue, session } from "../session.js";
import { tabStorage } from "../storage.js";
import { loadoutForm } from "../views.js";
import { accountLinks, guestOffers } from "./account-offers.js";
import { isBarred, whyOut } from "./room/farewell.js";
import { isArranged, takenSeats } from "./room/seats.js";
import { listOf } from "./room/turn.js";

const MAX_NAMES_SHOWN = 8;
const NO_SEAT_REFUSALS = ["already_started", "room_full", "not_matched", "seat_expired", "seat_lost", "match_over", "removed_by_operator"];

/** The form for signing up starts with what was typed here. */
export function nameField(value = session.name) {
  const oninput = ({ target }) => tabStorage.setItem("typed-name", target.value);
  return h("input", { class: "grow", value, maxlength: 48, autocomplete: "nickname", disabled: session.signedIn, oninput });
}

/** A seat may cost a stake, so a visitor sees the options before they take it. */
function optionList(options) {
  const plain = Object.entries(options ?? {}).filter(([, value]) => typeof value !== "object");
  const shown = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : value);
  return plain.length > 0 && h("p", { id: "options" }, plain.map(([name, value]) => `${words(name)}: ${shown(value)}`).join(" · "));
}

/** Why a newcomer can have no seat in the room, or null if one is free. */
export function whyNoSeat(document, game) {
  const { phase, policy } = document;
  if (phase === "finished") return "Its match is over";
  if (isArranged(document)) return "Its seats are reserved";
  if (phase === "playing" && !policy.open_table) return "Its match has started";
  if (document.public && !policy.open_table) return "It is a public match for other players";
  return takenSeats(document).length < game.max_players ? null : "It is full";
}

/** Resolves to what is known of a room before it is entered. Of one that takes no spectators, that is only its code. */
export async function describeRoom(code) {
  const document = await lookUp(code);
  if (!document) return { code };
  const game = (await catalogue()).get(document.game);
  return { code, game, document, obstacle: whyNoSeat(document, game) };
}

/** Resolves to the room. Whoever wanted a seat and can have none watches, and is told why. */
export async function enterRoom({ code, game, document }, name, { watching, loadout }) {
  const connection = await connectAs(name);
  await makeWayFor(game, code);
  if (watching) return follow(connection.rooms.get(code) ?? (await connection.watch(code)));
  try {
    return follow(await connection.join(code, loadout));
  } catch (refusal) {
    if (!document || !NO_SEAT_REFUSALS.includes(refusal.code)) throw refusal;
    const room = follow(await connection.watch(code));
    say(`${refusal.message}. You are watching.`);
    return room;
  }
}

/** `gone` is why the visitor has no seat there. For a stranger it is `closed`. */
export async function invitation({ root, go }, code, gone) {
  const found = await describeRoom(code);
  const { game, obstacle } = found;
  const names = found.document ? takenSeats(found.document).map(({ name }) => name) : [];
  const others = names.length > MAX_NAMES_SHOWN ? [`${names.length - MAX_NAMES_SHOWN} more`] : [];
  const mayJoin = !obstacle && !isBarred(gone);
  const mayHaveSeat = !session.signedIn && found.document && isArranged(found.document) && found.document.phase !== "finished";
  const name = nameField(history.state?.name);
  const loadout = game && mayJoin ? await loadoutForm(game) : null;
  const exclusively = oneAtATime();
  const choose = (watching) => exclusively(async () => {
    go(roomPath(await enterRoom(found, name.value, { watching, loadout: loadout?.readChecked() })), { replace: true });
  });
  document.title = `Room ${code}`;
  redraw(root, h("form", { class: "panel invitation", onsubmit: attempt(choose(!mayJoin)) },
    h("div", { class: "row spread" }, h("h1", {}, game?.title ?? "Room"), h("span", { class: "code" }, code)),
    gone && gone !== "closed" && h("p", { class: "warning" }, `${whyOut(gone)}.`),
    names.length > 0 && h("p", { class: "dim" }, `With ${listOf([...names.slice(0, MAX_NAMES_SHOWN), ...others])}.`),
    optionList(found.document?.options),
    await guestOffers(go, code),
    obstacle && h("p", {}, mayHaveSeat ? `${obstacle}. If one is yours, sign in to take it.` : `${obstacle}, so you can only watch.`),
    mayJoin && h("label", {}, "Your name", name),
    loadout?.elements,
    h("div", { class: "row" }, mayHaveSeat && h("a", { class: "button primary", href: `/sign-in?room=${code}` }, "Sign in"),
      h("button", { class: !mayHaveSeat && "primary grow" }, mayJoin ? "Join" : "Watch"),
      mayJoin && found.document && button("Watch", choose(true))),
    !session.signedIn && !mayHaveSeat && (await accountLinks(code))));
  name.focus();
}
