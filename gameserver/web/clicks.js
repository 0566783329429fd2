// What holds for a click on any page, in a game's view too.

const controlAt = (event) => event.target.closest?.("button, a, summary");
const describe = (control) => JSON.stringify([location.pathname, control?.dataset.key, control?.ariaLabel, control?.textContent]);

/** The second half of a double click must not press what the first half has brought under the pointer. */
export function guardDoubleClicks() {
  let firstTarget;
  addEventListener("click", (event) => {
    const control = controlAt(event);
    if (event.detail < 2) firstTarget = describe(control);
    if (!control || firstTarget === describe(control)) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

/** Gives a function that tells whether the mouse has moved onto a button in `root`, and has not clicked it yet. */
export function watchAim(root) {
  let [aimedAt, clicked] = [null, null];
  root.addEventListener("pointermove", (event) => (aimedAt = event.pointerType === "mouse" ? event.target.closest("button") : null));
  root.addEventListener("pointerleave", () => (aimedAt = null));
  root.addEventListener("click", () => (clicked = aimedAt));
  return () => Boolean(aimedAt?.isConnected) && aimedAt !== clicked;
}

/** Of several canvases, it takes the one that is nearest to `element`. */
export const focusCanvas = (element = document.body) =>
  element.closest(":has(canvas[tabindex])")?.querySelector("canvas[tabindex]")?.focus({ preventScroll: true });

/** A control takes the keyboard. Beside a canvas that is played with keys, a clicked button gives it back, as does Escape. */
export function returnKeysToCanvas() {
  addEventListener("click", (event) => {
    const isByPointer = event.detail > 0;
    if (isByPointer && event.target.closest?.("button")) focusCanvas(event.target);
  }, { capture: true });
  addEventListener("keydown", (event) => event.key === "Escape" && focusCanvas(event.target));
}
