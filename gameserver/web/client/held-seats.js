// Asks the server in which rooms the account holds a seat. A socket has no event for that, so it is asked by HTTP.

import { Rejected, rejectedFrom } from "./refusals.js";
import { ANSWER_MS } from "./requests.js";

// Gives `{room, game, phase}` for each.
export async function heldSeats(url, token) {
  const options = { headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(ANSWER_MS) };
  let answer;
  try {
    const reply = await fetch(`${url.replace(/\/+$/, "")}/api/me/rooms`, options);
    answer = await reply.json();
  } catch {
    throw new Rejected("offline", "The server did not answer");
  }
  if (answer.error) throw rejectedFrom(answer);
  return answer.rooms;
}
