// Reports a player to the operator. It goes by HTTP in both protocols, since the room may have closed.

import { Rejected, rejectedFrom } from "./refusals.js";
import { ANSWER_MS } from "./requests.js";

export async function sendReport(url, token, room, name, reason) {
  const body = JSON.stringify({ room, name, reason });
  const options = { method: "POST", body, headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(ANSWER_MS) };
  let answer;
  try {
    const reply = await fetch(`${url.replace(/\/+$/, "")}/api/reports`, options);
    answer = await reply.json();
  } catch {
    throw new Rejected("offline", "The server did not answer");
  }
  if (answer.error) throw rejectedFrom(answer);
}
