// A standing room comes back after it has closed, and its page goes back into it.

import { every, oneAtATime, say } from "../../dom.js";
import { lookUp } from "../../own-rooms.js";
import { catalogue } from "../../session.js";

export const willReopen = (room) => ["closed", "game_error"].includes(room.document.gone);

export function returnWhenReopened({ signal, go }, room) {
  async function look() {
    const { standing } = (await catalogue()).get(room.document.game);
    if (!standing) return;
    // In a cluster the list of games may still have the room that has closed. Then this is refused.
    await lookUp(standing);
    if (signal.aborted) return;
    say("The room was closed, so its run has no result. Another has begun.");
    go(`/w/${standing}`, { replace: true });
  }
  every(2, signal, oneAtATime()(() => willReopen(room) && look().catch(() => {})));
}
