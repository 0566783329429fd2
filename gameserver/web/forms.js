// Forms made from JSON Schema, for a game's options, loadouts and inputs.

import { h, words } from "./dom.js";

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// Each kind of control has its element, and functions that read and show a value. `undefined` is the default.

function checkbox(schema) {
  const input = h("input", { type: "checkbox" });
  return { input, read: () => input.checked, show: (value = schema.default) => (input.checked = Boolean(value)) };
}

function list(schema, values) {
  const input = h("select", {}, values.map((value) => h("option", {}, value === null ? "–" : asText(value))));
  const show = (value = schema.default) => (input.selectedIndex = Math.max(0, values.indexOf(value)));
  return { input, show, read: () => values[input.selectedIndex] };
}

function textBox(schema, kind) {
  const step = kind.type === "integer" ? 1 : "any";
  const numeric = ["integer", "number"].includes(kind.type) && { type: "number", min: kind.minimum, max: kind.maximum, step };
  const input = h("input", { ...numeric, placeholder: schema.default == null ? "" : asText(schema.default) });
  function read() {
    if (input.value === "" || kind.type === "string") return input.value || undefined;
    try {
      return JSON.parse(input.value);
    } catch {
      // Send it as it is, and the server will say what is wrong with it.
      return input.value;
    }
  }
  return { input, read, show: (value) => (input.value = value == null ? "" : asText(value)) };
}

function field(name, schema, definitions) {
  const kinds = (schema.anyOf ?? [schema]).map((kind) => definitions[kind.$ref?.split("/").at(-1)] ?? kind);
  const [kind, ...others] = kinds.filter(({ type }) => type !== "null");
  let control;
  if (!kind || others.length) control = textBox(schema, {});
  else if (kind.type === "boolean") control = checkbox(schema);
  else if (kind.enum) control = list(schema, kinds.length > 1 ? [null, ...kind.enum] : kind.enum);
  else control = textBox(schema, kind);
  control.show();
  const element = h("label", { class: "field" }, h("span", {}, words(name)), control.input,
    schema.description && h("small", { class: "dim" }, schema.description));
  return { ...control, name, element };
}

/**
 * A control for each property. `readChecked` throws if a number is out of its range.
 * `fill` shows values in them, with `sparingEdits` in all but one that is being typed in.
 */
export function form(schema) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, property]) => field(name, property, schema.$defs ?? {}));
  const read = () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined));
  function readChecked() {
    const wrong = fields.find(({ input }) => !input.validity.valid);
    if (wrong) throw new Error(`${words(wrong.name)}: ${wrong.input.validationMessage}`);
    return read();
  }
  function fill(values, { sparingEdits = false } = {}) {
    for (const { name, input, show } of fields) if (!sparingEdits || !input.matches("input:focus")) show(values?.[name]);
  }
  return { elements: fields.map(({ element }) => element), read, readChecked, fill };
}
