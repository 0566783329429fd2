// Sends events of protocol 2 and waits for their acknowledgements. It never sends one twice.

import { Rejected, rejectedFrom } from "./refusals.js";

export const ANSWER_MS = 30_000;
const MAX_EVENT_BYTES = 16 * 1024;
export const RETRY_MS = 1000;

// After these it is unknown whether the event took place.
export const isInDoubt = (refusal) => ["offline", "interrupted"].includes(refusal.code);
// After these the same event may succeed later.
export const isPassing = (refusal) => isInDoubt(refusal) || ["unavailable", "rate_limited"].includes(refusal.code);

export class Requests {
  // Counts the drops, so that work that was begun for one connection can tell that it has ended.
  drops = 0;
  #socket;
  #unanswered = new Set();

  constructor(socket) {
    this.#socket = socket;
    socket.on("disconnect", () => {
      this.drops += 1;
      // socket.io-client keeps what was sent on a link that it knew to be dead, and would send it on the next.
      socket.sendBuffer = [];
      for (const giveUp of this.#unanswered) giveUp();
    });
  }

  get connected() {
    return this.#socket.connected;
  }

  ask(event, fields) {
    return new Promise((resolve, reject) => {
      const settle = (answer) => {
        clearTimeout(timer);
        this.#unanswered.delete(giveUp);
        if (answer.error === undefined) resolve(answer);
        else reject(rejectedFrom(answer));
      };
      const giveUp = () => settle({ code: "offline", error: "The server did not answer" });
      const timer = setTimeout(giveUp, ANSWER_MS);
      this.#unanswered.add(giveUp);
      if (this.connected) this.#socket.emit(event, fields, settle);
      else giveUp();
    });
  }

  // For an event that has no acknowledgement. It tells whether the event was sent.
  tell(event, data) {
    return Boolean(this.connected && this.#socket.emit(event, data));
  }

  // To be awaited before an event is sent again. After a drop, waiting for the next connection is pause enough.
  async pause() {
    if (this.connected) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

// A copy of what is to be sent, which the caller can no longer change while it waits for its turn or for a retry.
export function copyOf(fields) {
  const text = JSON.stringify(fields ?? {});
  // The server closes the socket on a much larger one, which would then be sent again without end.
  if (text.length > MAX_EVENT_BYTES) throw new Rejected("too_large", `An event may have ${MAX_EVENT_BYTES} bytes`);
  return JSON.parse(text);
}
