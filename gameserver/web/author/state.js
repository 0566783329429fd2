// The room's whole state, as the server has it.

import { every, h } from "/static/dom.js";
import { call } from "/static/session.js";

const POLL_SECONDS = 0.5;
const LINE_LENGTH = 32;
const MAX_ENTRIES = 100;

/** Like JSON, but a value that is short stays on one line, and a long list is cut. */
function written(value, indent = "") {
  const flat = JSON.stringify(value);
  if (value === null || typeof value !== "object" || flat.length <= LINE_LENGTH) return flat;
  const isList = Array.isArray(value);
  const entries = Object.entries(value);
  const lines = entries.slice(0, MAX_ENTRIES).map(([key, item]) => `${isList ? "" : `${key}: `}${written(item, `${indent}  `)}`);
  if (entries.length > MAX_ENTRIES) lines.push(`… and ${entries.length - MAX_ENTRIES} more`);
  const [open, close] = isList ? "[]" : "{}";
  if (isList && value.every((item) => item === null || typeof item !== "object")) return open + lines.join(", ") + close;
  return [open, ...lines.map((line) => `${indent}  ${line}`), indent + close].join("\n");
}

/** It asks again and again, because a state can change while no view does. */
export function statePanel(code, signal) {
  const text = h("pre", { tabindex: 0 });
  let isAsking = false;

  async function refresh() {
    if (isAsking || document.hidden) return;
    isAsking = true;
    const shown = await call(`/api/author/state/${code}`).then(({ state }) => written(state), (error) => error.message);
    isAsking = false;
    // Writing the same text again would clear a selection in it.
    if (text.textContent !== shown) text.textContent = shown;
  }

  every(POLL_SECONDS, signal, refresh);
  refresh();
  return h("section", { class: "panel state", "aria-label": "State" }, h("h2", {}, "State"), text);
}
