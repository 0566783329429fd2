// Whose turn it is, and the time that is left of it.

import { h } from "../../dom.js";
import { session } from "../../session.js";
import { duration } from "../../stopwatch.js";
import { recordOf } from "../../table.js";

const HURRY_SECONDS = 10;
const MAX_NAMES = 3;

export const listOf = (names) => new Intl.ListFormat("en").format(names);

function whoseTurn({ seats, you, to_act: toAct, paused_by: pausedBy }) {
  if (pausedBy !== null) return `Paused by ${seats[pausedBy].name}`;
  if (!toAct.length) return "";
  if (toAct.includes(you)) return "Your turn";
  if (toAct.length > MAX_NAMES) return `${toAct.length} players are playing`;
  return `${listOf(toAct.map((seat) => seats[seat].name))} ${toAct.length > 1 ? "are" : "is"} playing`;
}

function timeoutWarning({ seats, you, policy }) {
  const timeouts = seats[you]?.timeouts;
  if (!timeouts) return null;
  const left = policy.max_timeouts - timeouts;
  const threat = policy.max_timeouts !== null && ` You lose the seat if that happens ${left === 1 ? "again" : `${left} more times`}.`;
  return h("span", { class: "warning small" }, "Your time ran out, so the server moved for you.", threat);
}

export function turnLine(room) {
  const { document } = room;
  if (document.phase !== "playing" || document.gone) return null;
  // While the connection is down, the document is no longer true.
  const isKnown = Boolean(session.client?.connected);
  const text = isKnown ? whoseTurn(document) : "Waiting for the server";
  const seconds = isKnown && document.deadline !== null ? document.deadline - recordOf(room).now() : null;
  // A turn game keeps the line's space, or its table would jump under the pointer.
  return (text || document.tick_seconds === null) && h("div", { class: "row turn-line", id: "turn" },
    h("span", { class: ["turn", text === "Your turn" && "mine"], role: "status" }, text),
    seconds !== null && h("span", { class: ["tag", seconds < HURRY_SECONDS && "warn"], role: "timer" }, seconds > 0 ? duration(seconds) : "Time is up"),
    timeoutWarning(document));
}
