// Asks the browser's other tabs whom they play as, and which room they show.

import { currentPath } from "./address.js";
import { ownPlayer } from "./players.js";
import { ownKey } from "./storage.js";

// No answer within this time means no. A tab in the background may be slow.
const ANSWER_SECONDS = 0.5;

const channel = new BroadcastChannel(ownKey("tabs"));

export const showsRoom = (code) => currentPath().toUpperCase().split("/")[2] === code;

channel.addEventListener("message", ({ data: { question, token, code } }) => {
  if (question && token === ownPlayer()?.token && (!code || showsRoom(code))) channel.postMessage({ answer: question });
});

/** Resolves to whether another tab has the player with this token. With a `code`, it must show that room too. */
export function isInOtherTab(token, code = null) {
  const [question, asked] = [String(Math.random()), new AbortController()];
  return new Promise((resolve) => {
    channel.addEventListener("message", ({ data }) => data.answer === question && resolve(true), { signal: asked.signal });
    channel.postMessage({ question, token, code });
    setTimeout(resolve, 1000 * ANSWER_SECONDS, false);
  }).finally(() => asked.abort());
}
