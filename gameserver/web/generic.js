// The view of a game that ships none.

import { button, every, h, patch, words } from "./dom.js";
import { form } from "./forms.js";

const CORE = ["players", "current_turn", "remaining_turn_secs", "paused", "paused_by", "finished", "leaderboard", "playtime_mins"];
// At most this many entries of a list, or buttons, are shown at a time.
const MAX_SHOWN = 200;
const MAX_EVENTS_SHOWN = 8;

const isPlain = (value) => value === null || typeof value !== "object";
const text = (value) => (value === null ? "–" : isPlain(value) ? String(value) : JSON.stringify(value));

function tree(value) {
  if (isPlain(value)) return text(value);
  const entries = Object.entries(value);
  if (!entries.length) return "none";
  if (Array.isArray(value) && value.every(isPlain)) return value.map(text).join(", ");
  const rows = entries.slice(0, MAX_SHOWN).map(([key, item]) => [h("dt", {}, words(key)), h("dd", {}, tree(item))]);
  return h("dl", { class: "tree" }, rows, entries.length > MAX_SHOWN && h("dt", {}, `${entries.length - MAX_SHOWN} more`));
}

function label({ event, ...fields }) {
  const given = Object.entries(fields);
  const details = given.map(([name, value]) => (given.length > 1 ? `${name} ${text(value)}` : text(value)));
  return `${words(event)} ${details.join(", ")}`.trim();
}

/** Returns a function that gives the latest of the game's events as a list. Call it once after each change. */
function eventList(table) {
  let latest = [];
  return () => {
    // A replay may jump to any step, so there the list is made anew.
    const events = table.steps ? table.steps.flatMap((step) => step.events ?? []) : [...latest, ...table.events];
    latest = events.slice(-MAX_EVENTS_SHOWN);
    return latest.length > 0 && h("ul", { class: "plain small dim", "aria-label": "Events" },
      latest.map(({ name, data }) => h("li", {}, data === null ? words(name) : `${words(name)}: ${text(data)}`)));
  };
}

function realtime(root, table) {
  const [happenings, world] = [h("div"), h("div")];
  const events = eventList(table);
  const { elements, read } = form(table.game.actions.input);
  const repeat = h("input", { type: "checkbox" });
  const send = () => table.net.sendInput(read());
  const controls = h("div", { class: "row" }, elements, button("Send", send, { class: "primary" }), h("label", {}, repeat, "In every tick"));
  root.append(...(table.you === null ? [] : [controls]), happenings, world);
  every(table.net.tickSeconds, table.signal, () => repeat.checked && !table.view.finished && send());
  every(0.2, table.signal, () => patch(world, tree(table.net.replica.confirmed)));
  return () => patch(happenings, events());
}

export default function mount(root, table) {
  if (table.game.kind === "realtime") return realtime(root, table);
  const events = eventList(table);
  let page = 0;

  function draw(happenings) {
    const own = Object.entries(table.view).filter(([key]) => !CORE.includes(key));
    const pages = Math.ceil(table.actions.length / MAX_SHOWN);
    page %= pages || 1;
    const choices = table.actions.slice(page * MAX_SHOWN, (page + 1) * MAX_SHOWN);
    patch(root, tree(Object.fromEntries(own)), h("div", { class: "row" },
      choices.map((action) => button(label(action), () => table.act(action))),
      pages > 1 && button("More…", () => {
        page++;
        draw(happenings);
      })), happenings);
  }
  return () => draw(events());
}
