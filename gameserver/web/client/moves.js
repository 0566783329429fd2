// Sends a move until the server has answered it. Its prompt or id makes sure that it is played at most once.

import { Rejected } from "./refusals.js";
import { isInDoubt, isPassing } from "./requests.js";

// `seen` is the document that the player had when they chose the move.
export async function playMove(membership, action, seen) {
  const { prompt, match } = seen;
  if (match === null) throw new Rejected("not_started", "The match has not started");
  // The document does not say which actions need no turn. They are not among `actions`, so any other is first tried
  // as one of them. The server refuses that, and changes nothing, if it does need a prompt.
  if (!seen.actions.some(({ event }) => event === action.event)) {
    try {
      return await sendUntilAnswered(membership, { action, match, id: newId() }, match);
    } catch (refusal) {
      if (!asksForPrompt(refusal)) throw refusal;
    }
  }
  if (prompt !== null) return sendUntilAnswered(membership, { action, prompt }, match);
  if (seen.phase === "finished") throw new Rejected("match_over", "The match is over");
  throw new Rejected("not_your_turn", "It is not your turn");
}

async function sendUntilAnswered(membership, move, match) {
  const { requests } = membership;
  let mayBePlayed = false;
  for (;;) {
    try {
      await membership.until(() => membership.isPresent);
      await requests.ask("act", { room: membership.code, ...move });
      return;
    } catch (refusal) {
      mayBePlayed ||= refusal !== membership.ended && isInDoubt(refusal);
      const isOutside = refusal.code === "not_in_room";
      if (!membership.ended && (isPassing(refusal) || isOutside)) {
        await requests.pause();
        if (isOutside) {
          membership.isPresent = false;
          membership.comeBack();
        }
        continue;
      }
      // Only a seat in the same match remembers the move. Any other refusal says nothing of an earlier attempt.
      const isForgotten = membership.ended || membership.document.match !== match;
      if (mayBePlayed && isForgotten) {
        throw new Rejected("interrupted", "The room was lost before the answer came. The move may have been played");
      }
      throw isPassing(refusal) ? membership.ended : refusal;
    }
  }
}

const asksForPrompt = ({ code, fields }) => code === "bad_argument" && fields.missing === "prompt";

// A seat may have several clients, so a counter would not do. `crypto.randomUUID` is missing on pages without HTTPS.
const newId = () => Math.random().toString(36).slice(2) + Math.random().toString(36).slice(2);
