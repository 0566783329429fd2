// Builds elements. A string is always text, never markup. An `href` or a `src` that starts with `/` is a path of the server.

import { at } from "./address.js";
import { patchChildren, setHandlers } from "./patch.js";

export { keep } from "./patch.js";

function fill(element, attributes, children) {
  const handlers = {};
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) handlers[name.slice(2)] = value || null;
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (["href", "src"].includes(name) && value) element.setAttribute(name, at(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  setHandlers(element, handlers);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Makes the children look like the given ones, changing only what differs. A node stays if its tag and its `data-key`
 * or `id` are the same, so the given elements may never reach the page: wrap one that you hold on to in `keep`.
 */
export function patch(root, ...children) {
  const nodes = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  keepingFocus(root, () => patchChildren(root, nodes));
}

/** Replaces the children with the given ones. */
export function redraw(root, ...children) {
  keepingFocus(root, () => root.replaceChildren(...present(children)));
}

/**
 * The keyboard's focus stays on its element, or one with the same `data-key`, or else goes to `root`: never to another
 * button, which a second Enter would press.
 */
function keepingFocus(root, change) {
  const focused = root.contains(document.activeElement) && document.activeElement;
  change();
  if (!focused) return;
  const same = root.contains(focused) ? focused : root.querySelector(`[data-key="${CSS.escape(focused.dataset.key ?? "")}"]`);
  focus(same && !same.disabled ? same : root);
}

export function focus(element) {
  // An element that cannot normally take the focus needs the attribute to be set.
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

let fading;

/** Shows a notice for a few seconds. `hush` hides it at once. */
export function say(text) {
  const notice = Object.assign(document.getElementById("notice"), { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(hush, 6000);
}

export const hush = () => (document.getElementById("notice").hidden = true);

/** `what` names the text to the reader, such as "link". */
export async function copy(what, text) {
  // Only a page on HTTPS or localhost has a clipboard.
  if (!isSecureContext) return void prompt(`Copy this ${what}:`, text);
  await navigator.clipboard.writeText(text);
  say(`The ${what} is copied`);
}

/** Returns a wrapper for handlers. While one wrapped handler is running, calls to any of them are ignored. */
export function oneAtATime() {
  let busy = false;
  return (work) => async (event) => {
    if (busy) return;
    busy = true;
    try {
      await work(event);
    } finally {
      busy = false;
    }
  };
}

// The buttons and forms whose work is still running.
const busyControls = new WeakSet();

/**
 * Wraps a handler so that its error is shown, until the player does something else or the same handler succeeds.
 * A button or a form does not fire again while its work is running.
 */
export function attempt(work) {
  let failure = null;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const control = ["click", "submit"].includes(event?.type) && event.currentTarget;
    if (busyControls.has(control)) return;
    if (control) hush();
    try {
      const running = work(event);
      if (control && running instanceof Promise) busyControls.add(control);
      await running;
      if (failure === document.getElementById("notice").textContent) hush();
      failure = null;
    } catch (error) {
      failure = error.message;
      say(failure);
    } finally {
      busyControls.delete(control);
    }
  };
}

export const button = (label, work, attributes) =>
  h("button", { type: "button", "data-key": String(label), onclick: attempt(work), ...attributes }, label);

export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** A long word, such as a name, may be broken, or it would push the other columns out of sight. A number never is. */
function tableCell(content) {
  const cell = h("td", {}, content);
  if (/\S{10}/.test(cell.textContent)) cell.className = "long-word";
  return cell;
}

export const grid = (headings, rows) =>
  h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", {}, heading)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(tableCell))))));

/** Calls `draw(pen, width, height, dt)` in each frame, in CSS pixels, until the signal. */
export function animate(canvas, signal, draw) {
  let last = performance.now();
  requestAnimationFrame(function frame(now) {
    if (signal.aborted) return;
    const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2)];
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(ratio, ratio);
    if (width) draw(pen, width, height, Math.max(0, now - last) / 1000);
    last = now;
    requestAnimationFrame(frame);
  });
}

export function every(seconds, signal, work) {
  // A page may have been left while it waited for the server.
  if (signal.aborted) return;
  const timer = setInterval(work, 1000 * seconds);
  signal.addEventListener("abort", () => clearInterval(timer));
}

const DIRECTIONS = { KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0] };
Object.assign(DIRECTIONS, { ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0] });

/** Gives a function for the screen direction of the arrow or WASD keys that are held in an element. A slider keeps its arrows. */
export function steering(element) {
  const held = new Set();
  element.addEventListener("keydown", (event) => {
    if (!(event.code in DIRECTIONS) || event.ctrlKey || event.metaKey) return;
    if (event.target.type === "range" && event.code.startsWith("Arrow")) return;
    held.add(event.code);
    event.preventDefault();
  });
  element.addEventListener("keyup", (event) => held.delete(event.code));
  element.addEventListener("focusout", (event) => element.contains(event.relatedTarget) || held.clear());
  return () => [0, 1].map((axis) => Math.sign([...held].reduce((sum, key) => sum + DIRECTIONS[key][axis], 0)));
}
