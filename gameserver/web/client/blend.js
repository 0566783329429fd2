// Interpolates an entity between two ticks. The server's rewind and the clients' drawing must agree on the result.

const TURN = 2 * Math.PI;

/** From one number to the other. For an angle it is the short way round. */
export function gap(old, next, mode) {
  const difference = next - old;
  return mode === "angle" ? difference - TURN * Math.floor(difference / TURN + 0.5) : difference;
}

/** The mode is the `blend` of the field's `Sync`. */
export function between(old, next, share, mode) {
  if (mode === "none") return next;
  if (typeof old === "number" && typeof next === "number") return old + gap(old, next, mode) * share;
  if (Array.isArray(old) && Array.isArray(next) && old.length === next.length) {
    return next.map((item, index) => between(old[index], item, share, mode));
  }
  return next;
}

export function blend(old, next, share, blends) {
  if (old === undefined || old === next) return next;
  const field = ([name, value]) => [name, name === "owner" ? value : between(old[name], value, share, blends.get(name))];
  return Object.fromEntries(Object.entries(next).map(field));
}
