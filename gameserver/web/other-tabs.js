// Tells whether another tab of this browser shows a seat.

import { session } from "./session.js";
import { ownKey } from "./storage.js";

// A tab in the background may be slow to answer.
const ANSWER_SECONDS = 0.5;

const channelOf = (room) => new BroadcastChannel(ownKey(`seat ${room.code} ${session.token}`));

/** Until `signal` aborts, this tab answers for the seat. */
export function answerForSeat(room, signal) {
  const channel = channelOf(room);
  channel.onmessage = ({ data }) => data === "question" && channel.postMessage("answer");
  signal.addEventListener("abort", () => channel.close());
}

export function isShownElsewhere(room) {
  const channel = channelOf(room);
  return new Promise((resolve) => {
    channel.onmessage = ({ data }) => data === "answer" && resolve(true);
    channel.postMessage("question");
    setTimeout(resolve, 1000 * ANSWER_SECONDS, false);
  }).finally(() => channel.close());
}
