// Which part of the map the canvas shows, and dragging, pinching and clicking it. The map's y axis points up.

const [LEAST_ZOOM, MOST_ZOOM] = [0.6, 40];
// A pointer that has moved further than this many pixels is dragging, not clicking.
const CLICK_SLACK = 6;

const within = (least, value, most) => Math.min(most, Math.max(least, value));

export class Camera {
  // Its centre, as shares of the map.
  #x = 0.5;
  #y = 0.5;
  #map = { width: 1, height: 1 };
  #canvas = { width: 1, height: 1 };
  zoom = 1;

  /** Pixels to a unit of the map. */
  get scale() {
    return 0.96 * this.zoom * Math.min(this.#canvas.width / this.#map.width, this.#canvas.height / this.#map.height);
  }

  fit({ arena_width, arena_height }, width, height) {
    this.#map = { width: arena_width, height: arena_height };
    this.#canvas = { width, height };
  }

  toCanvas({ x, y }) {
    return [this.#canvas.width / 2 + (x - this.#x * this.#map.width) * this.scale, this.#canvas.height / 2 - (y - this.#y * this.#map.height) * this.scale];
  }

  toMap([x, y]) {
    const [left, bottom] = this.toCanvas({ x: 0, y: 0 });
    return { x: (x - left) / this.scale, y: (bottom - y) / this.scale };
  }

  centreOn({ x, y }) {
    this.#x = x / this.#map.width;
    this.#y = y / this.#map.height;
  }

  pan(dx, dy) {
    this.#x = within(0, this.#x - dx / this.scale / this.#map.width, 1);
    this.#y = within(0, this.#y + dy / this.scale / this.#map.height, 1);
  }

  /** The point of the canvas stays where it is. */
  zoomBy(factor, point = [this.#canvas.width / 2, this.#canvas.height / 2]) {
    const fixed = this.toMap(point);
    this.zoom = within(LEAST_ZOOM, this.zoom * factor, MOST_ZOOM);
    const [x, y] = this.toCanvas(fixed);
    this.pan(point[0] - x, point[1] - y);
  }

  reset() {
    [this.#x, this.#y, this.zoom] = [0.5, 0.5, 1];
  }
}

export const gap = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** `onClick` gets a point of the canvas. */
export function handlePointers(canvas, camera, { onClick, onDrag }) {
  const fingers = new Map();
  const pointOf = (event) => [event.offsetX, event.offsetY];
  let dragged = 0;
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    camera.zoomBy(Math.exp(-event.deltaY / 400), pointOf(event));
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, pointOf(event));
    dragged = 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [fingers.get(event.pointerId), pointOf(event)];
    if (!before) return;
    const other = [...fingers.values()].find((finger) => finger !== before);
    dragged += gap(now, before);
    if (other) camera.zoomBy(Math.max(1, gap(now, other)) / Math.max(1, gap(before, other)), other);
    else if (dragged >= CLICK_SLACK) {
      onDrag();
      camera.pan(now[0] - before[0], now[1] - before[1]);
    }
    fingers.set(event.pointerId, now);
  });
  for (const end of ["pointerup", "pointercancel"]) canvas.addEventListener(end, (event) => fingers.delete(event.pointerId));
  // The first half of a double click may have moved the map, so the second would hit something else.
  canvas.addEventListener("click", (event) => dragged < CLICK_SLACK && event.detail < 2 && onClick(pointOf(event)));
}
