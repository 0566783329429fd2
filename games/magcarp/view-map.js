// Paints a scene.

import { colourOf } from "./view-parts.js";
import { isDead } from "./view-scene.js";

const FULL_HEALTH = 100;
const UNKNOWN_TEAM = "#c4c9d6";
// With less of the canvas than this for each carpet, their names would hide the map.
const PIXELS_TO_A_NAME = 6000;
const NAME_HEIGHT = 13;
const MARGIN = 100;

const isOnCanvas = ([x, y], width, height) => x > -MARGIN && y > -MARGIN && x < width + MARGIN && y < height + MARGIN;
const radiusAt = (camera) => Math.max(4, 6 * camera.scale);
const colourOfCarpet = ({ owner }) => (owner === null ? UNKNOWN_TEAM : colourOf(owner));

/** `seat` and `carpet` are what is followed, and `target` is where a steered carpet is flying. */
export function paint(pen, camera, scene, { seat, carpet, target }) {
  const { arena_width: width, arena_height: height } = scene.world.config;
  pen.fillStyle = "#26231d";
  pen.fillRect(...camera.toCanvas({ x: 0, y: height }), width * camera.scale, height * camera.scale);
  paintCoins(pen, camera, scene.coins);
  for (const anomaly of scene.anomalies) paintAnomaly(pen, camera, anomaly);
  pen.setLineDash([]);
  Object.assign(pen, { lineWidth: 1.5, font: "12px system-ui" });
  const { clientWidth, clientHeight } = pen.canvas;
  const shown = scene.carpets.filter((each) => isOnCanvas(camera.toCanvas(each), clientWidth, clientHeight));
  for (const each of shown) paintCarpet(pen, camera, each, each.id === carpet);
  const [followed, others] = [true, false].map((wanted) => shown.filter(({ owner }) => (owner === seat) === wanted));
  const hasRoom = shown.length * PIXELS_TO_A_NAME < clientWidth * clientHeight;
  paintNames(pen, camera, hasRoom ? [...followed, ...others] : followed, scene.teams);
  if (target) {
    pen.strokeStyle = "#fff";
    circle(pen, camera.toCanvas(target), 6);
    pen.stroke();
  }
}

function circle(pen, point, radius) {
  pen.beginPath();
  pen.arc(...point, radius, 0, 2 * Math.PI);
}

function line(pen, colour, [x, y], dx, dy) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + dx, y + dy);
  pen.stroke();
}

function paintCoins(pen, camera, coins) {
  const { scale } = camera;
  const [left, bottom] = camera.toCanvas({ x: 0, y: 0 });
  const side = Math.max(1.3, 9 * scale);
  pen.fillStyle = "#c99a3f";
  for (const { x, y } of coins) pen.fillRect(left + x * scale - side / 2, bottom - y * scale - side / 2, side, side);
}

function paintAnomaly(pen, camera, anomaly) {
  const [point, attracts] = [camera.toCanvas(anomaly), anomaly.strength > 0];
  const colour = attracts ? "#ff8577" : "#74b6ff";
  Object.assign(pen, { fillStyle: `${colour}0a`, strokeStyle: `${colour}55` });
  pen.setLineDash(attracts ? [] : [5, 5]);
  circle(pen, point, anomaly.field * camera.scale);
  pen.fill();
  pen.stroke();
  pen.fillStyle = colour;
  circle(pen, point, Math.max(2, anomaly.core * camera.scale));
  pen.fill();
}

function paintCarpet(pen, camera, carpet, isFollowed) {
  const [x, y] = camera.toCanvas(carpet);
  const radius = radiusAt(camera);
  const colour = colourOfCarpet(carpet);
  pen.fillStyle = colour;
  if (isDead(carpet)) {
    const arm = radius + 2;
    pen.lineWidth = 3;
    for (const side of [-1, 1]) line(pen, colour, [x - arm, y - side * arm], 2 * arm, 2 * side * arm);
    pen.lineWidth = 1.5;
  } else {
    const stretch = Math.max(camera.scale, 0.18);
    line(pen, "#eceef4", [x, y], carpet.vx * stretch, -carpet.vy * stretch);
    line(pen, "#6fd39a", [x, y], 2 * carpet.ax * stretch, -2 * carpet.ay * stretch);
    pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    if (carpet.health < FULL_HEALTH) pen.fillRect(x - 10, y + radius + 7, (20 * carpet.health) / FULL_HEALTH, 2);
  }
  pen.strokeStyle = "#fff";
  if (isFollowed) pen.strokeRect(x - radius - 5, y - radius - 5, 2 * radius + 10, 2 * radius + 10);
  if (carpet.shield_ms > 0) {
    circle(pen, [x, y], 2 * radius + 4);
    pen.stroke();
  }
}

/** A name that would cover an earlier one is left out. */
function paintNames(pen, camera, carpets, teams) {
  const painted = [];
  for (const carpet of carpets.filter(({ owner }) => teams[owner])) {
    const text = teams[carpet.owner].name + (isDead(carpet) ? " (dead)" : "");
    const [x, y] = camera.toCanvas(carpet);
    const [left, base] = [x + radiusAt(camera) + 8, y - radiusAt(camera)];
    const right = left + pen.measureText(text).width;
    if (painted.some((other) => Math.abs(other.base - base) < NAME_HEIGHT && other.left < right && left < other.right)) continue;
    painted.push({ left, right, base });
    pen.fillStyle = colourOfCarpet(carpet);
    pen.fillText(text, left, base);
  }
}
