// The `table` that a game's view draws, made from a room's document.

import { hush, say } from "./dom.js";
import { matchClock } from "./stopwatch.js";

const MAX_WAITING_EVENTS = 200;
const records = new WeakMap();

/**
 * Gives a room's clock, and the game's events that no view has taken. Call it as soon as the room is entered, since the
 * first events come before its view has been loaded.
 */
export function recordOf(room) {
  if (!records.has(room)) {
    const record = { now: matchClock(room), events: [] };
    room.on("change", (change) => change.whole && (record.events = []));
    room.on("game_event", (event) => (record.events = [...record.events, event].slice(-MAX_WAITING_EVENTS)));
    records.set(room, record);
  }
  return records.get(room);
}

/** The keys that protocol 1 adds to a game's view, on which views from release 1 rely. */
function coreKeys({ seats, you, to_act: toAct, paused_by: pausedBy, phase, result, policy, tick_seconds: tickSeconds }) {
  const isNumbered = tickSeconds !== null || policy.open_table;
  // Where the list has no numbers, views take a player's index for the seat. So leaving after the end must not close it up.
  const sawItThrough = ({ seat }) => result?.[seat]?.quit === false;
  const listed = seats.filter((seat) => seat.holder !== "nobody" || (!isNumbered && sawItThrough(seat)));
  const ranked = seats.filter((seat) => seat.holder !== "nobody" || seat.place !== null && result?.[seat.seat]?.quit !== true);
  const player = ({ seat, name, team, holder, info }) =>
    ({ ...info, ...(isNumbered && { seat }), ...(team !== null && { team }), name, ...(holder === "bot" && { is_ai: true }) });
  return {
    players: listed.map(player),
    finished: phase === "finished",
    paused: pausedBy !== null,
    paused_by: seats[pausedBy]?.name ?? null,
    ...(tickSeconds === null ? { current_turn: seats[toAct.includes(you) ? you : toAct[0]]?.name ?? null } : { seat: you, tick_seconds: tickSeconds }),
    ...(seats.some(({ place }) => place !== null) &&
      { leaderboard: Object.fromEntries(ranked.map(({ name, place, rewards }) => [name, { position: place, ...rewards }])) }),
  };
}

function timeKeys({ deadline, now, phase, tick_seconds: tickSeconds }) {
  if (phase === "finished") return { playtime_mins: Math.floor(now / 60) };
  return tickSeconds === null ? { remaining_turn_secs: deadline === null ? null : Math.max(0, deadline - now) } : {};
}

/** Mounts a view in `root`, and keeps it up to date until the signal or until the player is out. The match must have started. */
export function showTable(root, mount, room, game, signal) {
  const record = recordOf(room);
  const table = { game, signal, act, code: room.code, public: room.document.public, net: room.net, now: record.now, events: [] };
  let shown = {};

  async function act(action) {
    hush();
    await room.act(action).catch((refusal) => say(refusal.message));
  }

  function read() {
    const { document } = room;
    const core = coreKeys(document);
    const state = JSON.stringify([core, document.prompt]);
    // Views drop a half-made choice when `view` is another object. So it stays the same while only presence or time changes.
    if (document.view !== shown.view || state !== shown.state) table.view = { ...document.view, ...core };
    Object.assign(table.view, timeKeys(document));
    if (document.actions !== shown.actions) {
      table.actions = document.actions;
      if (document.more_actions) fetchAllActions(document.actions);
    }
    shown = { view: document.view, actions: document.actions, state };
    const names = document.seats.map(({ name }) => name);
    Object.assign(table, { document, names, seat: document.you, you: names[document.you] ?? null });
  }

  async function fetchAllActions(first) {
    // A drop is followed by a whole document, which asks again.
    const answer = await room.send("get_actions").catch((refusal) => say(refusal.message));
    if (!answer || signal.aborted || room.document.actions !== first) return;
    table.actions = answer.actions;
    draw();
  }

  function draw() {
    if (signal.aborted) return;
    table.gone = room.document.gone;
    // The last document may have no view at all, so the position stays as it was.
    if (room.document.gone) table.actions = [];
    else read();
    table.events = record.events.splice(0);
    update?.();
  }

  read();
  const update = mount(root, table);
  for (const event of ["change", "game_event"]) signal.addEventListener("abort", room.on(event, draw));
  draw();
}
