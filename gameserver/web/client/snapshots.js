// Reads a snapshot: an object in protocol 1, and in protocol 2 the array `[tick, age, seq, moves, rest]`.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const GOES_ON = 32;

/** An entity's field names, and by name the step and the blend of those that have one. */
export function readShape(described = []) {
  const fields = described.map((field) => (typeof field === "string" ? { name: field } : field));
  const byName = (key) => new Map(fields.filter((field) => key in field).map((field) => [field.name, field[key]]));
  return { names: fields.map(({ name }) => name), steps: byName("step"), blends: byName("blend") };
}

export function readHeader(snapshot) {
  if (!Array.isArray(snapshot)) return { revision: 0, ...snapshot };
  const [tick, age, seq, , rest] = snapshot;
  return { tick, base: age ? tick - age : null, seq, revision: rest?.revision ?? 0 };
}

// An id may be any text, "__proto__" included, so these objects inherit nothing.
export const entityMap = (source) => Object.assign(Object.create(null), source);

/** What a client holds of the snapshot's tick. It shares what has not changed with `base`, which stays as it is. */
export function readState(snapshot, base = {}) {
  const state = {
    entities: entityMap(base.entities),
    shapeOf: new Map(base.shapeOf),
    rows: new Map(base.rows), // each entity's values as they travelled
    shapes: new Map(base.shapes), // by number
  };
  (Array.isArray(snapshot) ? applyCompact : applyPlain)(snapshot, state);
  return state;
}

function remove(state, id) {
  delete state.entities[id];
  state.shapeOf.delete(id);
  state.rows.delete(id);
}

function applyPlain({ entities, unset = {}, blends = {} }, state) {
  for (const [id, fields] of Object.entries(entities)) {
    if (fields === null) remove(state, id);
    else state.entities[id] = { ...state.entities[id], ...fields };
  }
  for (const [id, names] of Object.entries(unset)) for (const name of names) delete state.entities[id][name];
  for (const [id, modes] of Object.entries(blends)) {
    state.shapeOf.set(id, readShape(Object.entries(modes).map(([name, blend]) => ({ name, blend }))));
  }
}

function applyCompact([, , , moves, rest = {}], state) {
  for (const [number, fields] of Object.entries(rest.shapes ?? {})) state.shapes.set(Number(number), readShape(fields));
  for (const id of rest.gone ?? []) remove(state, String(id));
  const rows = new Map();
  const rowOf = (id) => {
    if (!rows.has(id)) rows.set(id, [...state.rows.get(id)]);
    return rows.get(id);
  };
  for (const [id, number, ...values] of rest.new ?? []) {
    state.shapeOf.set(String(id), state.shapes.get(number));
    rows.set(String(id), values);
  }
  for (const [id, ...pairs] of rest.set ?? []) {
    for (let at = 0; at < pairs.length; at += 2) rowOf(String(id))[pairs[at]] = pairs[at + 1];
  }
  const numbers = readVlq(moves);
  for (let at = 0; at < numbers.length; ) {
    const row = rowOf(String(numbers[at++]));
    for (let mask = numbers[at++], index = 0; mask; mask >>= 1, index++) if (mask & 1) row[index] += numbers[at++];
  }
  for (const [id, row] of rows) {
    const { names, steps } = state.shapeOf.get(id);
    state.rows.set(id, row);
    state.entities[id] = Object.fromEntries(names.map((name, index) => [name, valueOf(row[index], steps.get(name))]));
  }
}

function valueOf(count, step) {
  if (step && Array.isArray(count)) return count.map((item) => valueOf(item, step));
  return step && typeof count === "number" ? (count * step[0]) / step[1] : count;
}

/** The Base64 VLQ of source maps: 5 bits to a character, the lowest first, and first of all the sign. */
function readVlq(text) {
  const numbers = [];
  let [bits, shift] = [0, 0];
  for (const digit of text) {
    const value = DIGITS.indexOf(digit);
    bits |= (value & 31) << shift;
    shift += 5;
    if (value < GOES_ON) {
      numbers.push(bits & 1 ? -(bits >> 1) : bits >> 1);
      bits = shift = 0;
    }
  }
  return numbers;
}
