// The arena on a canvas, with pan and zoom. The map's y axis points up.

import { animate } from "/static/dom.js";

const hue = (seat) => `hsl(${(seat * 137.5 + 150) % 360} 80% 68%)`;

export function drawMap(canvas, table, pilot) {
  const camera = { x: 0.5, y: 0.5, zoom: 1 }; // its centre, as shares of the map
  let [scale, size, fingers, dragged] = [1, [1, 1], new Map(), 0];
  const pan = (dx, dy) => {
    camera.x = Math.min(1, Math.max(0, camera.x - dx / scale / size[0]));
    camera.y = Math.min(1, Math.max(0, camera.y + dy / scale / size[1]));
  };
  const fromCentre = (event) => [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
  function zoom(factor, [x, y] = [0, 0]) {
    factor = Math.min(40, Math.max(0.6, camera.zoom * factor)) / camera.zoom;
    camera.zoom *= factor;
    scale *= factor;
    pan(x * (1 - factor), y * (1 - factor));
  }
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), fromCentre(event));
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, fromCentre(event));
    dragged = 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [fingers.get(event.pointerId), fromCentre(event)];
    if (!before) return;
    const other = [...fingers.values()].find((finger) => finger !== before);
    const gap = (one, two) => Math.max(1, Math.hypot(one[0] - two[0], one[1] - two[1]));
    if (other) zoom(gap(now, other) / gap(before, other), other);
    else pan(now[0] - before[0], now[1] - before[1]);
    dragged += gap(now, before);
    fingers.set(event.pointerId, now);
  });
  for (const end of ["pointerup", "pointercancel"]) canvas.addEventListener(end, (event) => fingers.delete(event.pointerId));
  canvas.addEventListener("click", (event) => {
    const [x, y] = fromCentre(event);
    if (dragged < 6) pilot.target = { x: camera.x * size[0] + x / scale, y: camera.y * size[1] - y / scale };
  });

  animate(canvas, table.signal, (pen, width, height, dt) => {
    const entities = table.net.entities();
    if (!entities.world) return;
    size = [entities.world.config.arena_width, entities.world.config.arena_height];
    scale = 0.96 * camera.zoom * Math.min(width / size[0], height / size[1]);
    const followed = entities[pilot.carpet];
    if (followed && pilot.follows) Object.assign(camera, { x: followed.x / size[0], y: followed.y / size[1] });
    else if (!followed) pan(...pilot.keys().map((axis) => -500 * dt * axis));
    const X = (x) => width / 2 + (x - camera.x * size[0]) * scale;
    const Y = (y) => height / 2 - (y - camera.y * size[1]) * scale;
    const disc = ({ x, y }, radius) => {
      pen.beginPath();
      pen.arc(X(x), Y(y), radius, 0, 2 * Math.PI);
    };
    const arrow = ({ x, y }, dx, dy, color) => {
      pen.strokeStyle = color;
      pen.beginPath();
      pen.moveTo(X(x), Y(y));
      pen.lineTo(X(x) + dx * Math.max(scale, 0.18), Y(y) - dy * Math.max(scale, 0.18));
      pen.stroke();
    };
    pen.fillStyle = "#26231d";
    pen.fillRect(X(0), Y(size[1]), size[0] * scale, size[1] * scale);
    const [others, side] = [[], Math.max(1.3, 9 * scale)];
    pen.fillStyle = "#c99a3f";
    for (const id in entities) {
      const entity = entities[id];
      if (entity.kind === "coin") pen.fillRect(X(entity.x) - side / 2, Y(entity.y) - side / 2, side, side);
      else others.push([id, entity]);
    }
    for (const [, anomaly] of others.filter(([, { kind }]) => kind === "anomaly")) {
      const color = anomaly.strength > 0 ? "#ff8577" : "#74b6ff";
      Object.assign(pen, { fillStyle: `${color}0a`, strokeStyle: `${color}66` });
      pen.setLineDash(anomaly.strength > 0 ? [] : [5, 5]);
      disc(anomaly, anomaly.field * scale);
      pen.fill();
      pen.stroke();
      pen.fillStyle = color;
      disc(anomaly, Math.max(2, anomaly.core * scale));
      pen.fill();
    }
    pen.setLineDash([]);
    Object.assign(pen, { lineWidth: 1.5, font: "12px system-ui" });
    for (const [id, carpet] of others.filter(([, { kind, health }]) => kind === "carpet" && health > 0)) {
      const [x, y, radius] = [X(carpet.x), Y(carpet.y), Math.max(4, 6 * scale)];
      arrow(carpet, carpet.vx, carpet.vy, "#eceef4");
      arrow(carpet, 2 * carpet.ax, 2 * carpet.ay, "#6fd39a");
      pen.fillStyle = hue(carpet.owner);
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      pen.strokeStyle = "#fff";
      if (id === pilot.carpet || carpet.shield_ms > 0) pen.strokeRect(x - radius - 4, y - radius - 4, 2 * radius + 8, 2 * radius + 8);
      if (camera.zoom > 2 || (others.length < 120 && width > 500)) pen.fillText(entities[`t${carpet.owner}`]?.name ?? "", x + radius + 6, y - radius);
    }
    if (followed && pilot.target) {
      disc(pilot.target, 6);
      pen.stroke();
    }
  });
  return { zoom, reset: () => Object.assign(camera, { x: 0.5, y: 0.5, zoom: 1 }) };
}
