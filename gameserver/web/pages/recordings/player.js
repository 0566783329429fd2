// Plays a recording in its game's own view, with a slider and a choice of speed.

import { button, h, say } from "../../dom.js";
import { viewOf } from "../../views.js";
import { Playback } from "./playback.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 32];
// A tab in the background gets no frames, and must not leap ahead when it returns.
const LONGEST_FRAME_SECONDS = 0.25;

export function minutes(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** Adds the controls and the view to `root`, and plays until the signal. */
export async function showPlayer(root, source, game, signal) {
  const [first, last] = [source.parts[0], source.last_tick];
  const net = new Playback(source);
  const [view] = await Promise.all([viewOf(game), net.moveTo(first)]);
  if (signal.aborted) return;
  let [wanted, shown, playing] = [first, first, false];
  const play = button("Play", () => {
    if (!playing && wanted === last) wanted = first;
    setPlaying(!playing);
  }, { class: "primary" });
  const slider = h("input", { type: "range", class: "grow", min: first, max: last, value: first, "aria-label": "Time", oninput: () => (wanted = slider.valueAsNumber) });
  const speed = h("select", {}, SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)));
  const [clock, board] = [h("span", { class: "tag", id: "position" }), h("section", { class: "panel", id: "table" })];

  function setPlaying(value) {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
  }

  function showTime() {
    const text = `${minutes(wanted * net.tickSeconds)} of ${minutes(last * net.tickSeconds)}`;
    if (text !== clock.textContent) clock.textContent = slider.ariaValueText = text;
    slider.value = wanted;
  }

  /** Only one part is loaded at a time, however fast the slider is dragged. */
  async function showWanted() {
    const moment = wanted;
    try {
      await net.moveTo(moment);
      shown = moment;
    } catch (error) {
      say(error.message);
      setPlaying(false);
      wanted = shown;
    }
  }

  async function run() {
    for (let before = performance.now(); !signal.aborted; ) {
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      const seconds = Math.min((now - before) / 1000, LONGEST_FRAME_SECONDS);
      before = now;
      if (playing) wanted = Math.min(last, wanted + (seconds * speed.value) / net.tickSeconds);
      if (playing && wanted === last) setPlaying(false);
      showTime();
      if (wanted !== shown) await showWanted();
      if (table.view.finished !== (shown === last)) {
        table.view.finished = shown === last;
        update?.();
      }
    }
  }

  root.append(h("section", { class: "panel" }, h("div", { class: "row" }, play, slider),
    h("div", { class: "row spread" }, h("label", {}, "Speed", speed), clock)), board);
  const names = source.players ?? [];
  const players = names.map((name, seat) => ({ seat, name }));
  const table = {
    game, signal, net, names, recording: true, run: source.run ?? null, code: null, public: false, you: null, seat: null, actions: [], events: [], act() {},
    view: { players, seat: null, finished: false, paused: false, tick_seconds: net.tickSeconds },
    now: () => shown * net.tickSeconds,
  };
  const update = view.default(board, table);
  update?.();
  showTime();
  run();
}
