// Draws what a blob can see, with the blob in the middle.

export const SIDE = 4000;
const GRID = 100;
const EATING_RATIO = 1.25;
const MAP_PIXELS = 64;

const radiusOf = ({ mass }) => 4 * Math.sqrt(mass);
export const sightOf = (blob) => 360 + 2 * radiusOf(blob);
export const colorOf = (number) => `hsl(${(number * 137.5 + 40) % 360} 75% 66%)`;

function disc(pen, { x, y }, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawGround(pen) {
  pen.fillStyle = "#1f2636";
  pen.fillRect(0, 0, SIDE, SIDE);
  pen.beginPath();
  for (let line = 0; line <= SIDE; line += GRID) {
    pen.rect(line, 0, 1.5, SIDE);
    pen.rect(0, line, SIDE, 1.5);
  }
  pen.fillStyle = "#2f384d";
  pen.fill();
}

/** One that can eat you has spikes, so that colour alone does not have to say it. */
function drawBlob(pen, blob, own, name, scale) {
  const radius = radiusOf(blob);
  if (blob.mass >= EATING_RATIO * own.mass) {
    Object.assign(pen, { strokeStyle: "#ff8577", lineWidth: 14 });
    pen.setLineDash([4, 8]);
    disc(pen, blob, radius);
    pen.stroke();
    pen.setLineDash([]);
  }
  Object.assign(pen, { fillStyle: colorOf(blob.owner), strokeStyle: blob === own ? "#fff" : "#14171f", lineWidth: 3 });
  disc(pen, blob, radius);
  pen.fill();
  pen.stroke();
  Object.assign(pen, { fillStyle: "#eceef4", font: `600 ${13 / scale}px system-ui`, textAlign: "center", textBaseline: "top" });
  pen.fillText(`${name} · ${blob.mass}`, blob.x, blob.y + radius + 10);
}

function drawMap(pen, own, height) {
  const [left, top] = [8, height - MAP_PIXELS - 8];
  Object.assign(pen, { fillStyle: "#14171f", strokeStyle: "#a4adc2" });
  pen.fillRect(left, top, MAP_PIXELS, MAP_PIXELS);
  pen.strokeRect(left, top, MAP_PIXELS, MAP_PIXELS);
  pen.fillStyle = colorOf(own.owner);
  disc(pen, { x: left + (own.x / SIDE) * MAP_PIXELS, y: top + (own.y / SIDE) * MAP_PIXELS }, 3);
  pen.fill();
}

/** `sight` is the radius to show. It reaches the middle of the longer sides, and the server sends nothing beyond it. */
export function drawWorld(pen, width, height, { entities, own, sight, names }) {
  const scale = Math.max(width, height) / (2 * sight);
  pen.save();
  pen.translate(width / 2, height / 2);
  pen.scale(scale, scale);
  pen.translate(-own.x, -own.y);
  disc(pen, own, sight);
  pen.clip();
  drawGround(pen);
  const blobs = [own];
  for (const entity of Object.values(entities)) {
    if ("mass" in entity) {
      if (entity.owner !== own.owner) blobs.push(entity);
    } else if ("x" in entity) {
      pen.fillStyle = colorOf(entity.x + entity.y);
      disc(pen, entity, 5);
      pen.fill();
    }
  }
  for (const blob of blobs.sort((one, other) => one.mass - other.mass)) drawBlob(pen, blob, own, names[blob.owner] ?? "", scale);
  pen.restore();
  drawMap(pen, own, height);
}
