// Blobs in the browser: steering, prediction and the scoreboard.

import { animate, every, h, patch, steering } from "/static/dom.js";
import { drawWorld, SIDE, sightOf } from "./view-world.js";

const START_MASS = 25;
const LEADERS_SHOWN = 5;
// A pointer this far from the middle asks for full speed.
const FULL_SPEED_PIXELS = 50;
const NEWS_MS = 4000;

/** The server's `_move`. */
function step(blob, { dx, dy }) {
  const pace = (3 + 7 * Math.sqrt(START_MASS / blob.mass)) / Math.max(1, Math.hypot(dx, dy));
  const along = (value) => Math.round(Math.min(Math.max(value, 0), SIDE) * 10) / 10;
  return { ...blob, x: along(blob.x + dx * pace), y: along(blob.y + dy * pace) };
}

/** Gives a function for the direction of the mouse over the canvas, or of the finger that came down first. */
function pointing(canvas) {
  const pointers = new Map();
  const note = (event) => pointers.set(event.pointerId, [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2]);
  for (const type of ["pointerdown", "pointermove"]) canvas.addEventListener(type, note);
  canvas.addEventListener("pointerleave", (event) => pointers.delete(event.pointerId));
  // A mouse that rests on the canvas must not pull the blob away whenever the keys are let go.
  canvas.addEventListener("keydown", () => pointers.clear());
  return () => {
    const [offset = [0, 0]] = pointers.values();
    return offset.map((axis) => axis / Math.max(FULL_SPEED_PIXELS, Math.hypot(...offset)));
  };
}

export default function mount(root, table) {
  const { net, signal } = table;
  const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": "The world. Steer with the arrow keys" });
  const [figures, scores, news] = [h("div", { class: "row spread" }), h("div", { class: "scores" }), h("p", { class: "news", role: "status" })];
  const help = h("p", { class: "dim small" });
  const world = h("div", { class: "world" }, canvas, scores, news);
  const [keys, pointer] = [steering(canvas), pointing(canvas)];
  let sight = null;
  let newsTimer;

  root.append(h("div", { class: "blobs stack" }, figures, world, help));
  canvas.focus({ preventScroll: true });
  net.predict(step);
  signal.addEventListener("abort", () => (net.prediction = null));

  every(net.tickSeconds, signal, () => {
    const [dx, dy] = keys().some(Boolean) ? keys() : pointer();
    if ((dx || dy) && table.seat !== null && !table.view.finished) net.sendInput({ dx, dy });
  });

  function drawFigures() {
    const { scoreboard } = net.replica.confirmed;
    if (!scoreboard) return;
    const left = scoreboard.seconds_left;
    const ranked = Object.entries(scoreboard.scores).sort(([, one], [, other]) => other - one);
    const row = ([seat, score], index) => {
      const isOwn = Number(seat) === table.seat;
      return (isOwn || index < LEADERS_SHOWN || table.seat === null) &&
        h("li", { class: isOwn && "own" }, h("span", {}, `${index + 1}. ${table.names[seat] ?? ""}`), h("b", {}, String(score)));
    };
    patch(figures, h("b", {}, net.prediction?.state ? `Mass ${net.prediction.state.mass}` : ""),
      h("span", { class: "tag" }, `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`));
    patch(scores, h("ol", { class: "plain", "aria-label": "The greatest masses" }, ranked.map(row)));
  }
  every(0.25, signal, drawFigures);

  animate(canvas, signal, (pen, width, height, dt) => {
    net.update();
    const entities = net.entities();
    const own = net.prediction?.visual(dt, { rate: 25, snap: 200, fields: ["x", "y"] });
    if (!own) return;
    // The picture zooms out gradually as the blob grows.
    sight ??= sightOf(own);
    sight += (sightOf(own) - sight) * Math.min(1, 4 * dt);
    drawWorld(pen, width, height, { entities, own, sight, names: table.names });
  });

  return function update() {
    const isWatching = table.seat === null;
    canvas.hidden = isWatching;
    world.classList.toggle("watched", isWatching);
    help.textContent = isWatching
      ? "A spectator sees only the scores, and so cannot tell a player where the others are."
      : "Steer with the mouse, a finger, the arrows or WASD. Blobs with spikes can eat you.";
    for (const { name, data } of table.events) {
      if (name !== "ate_blob") continue;
      news.textContent = data.eater === table.seat ? `You ate ${table.names[data.victim]}: +${data.mass}` : `${table.names[data.eater]} ate you`;
      clearTimeout(newsTimer);
      newsTimer = setTimeout(() => (news.textContent = ""), NEWS_MS);
    }
  };
}
