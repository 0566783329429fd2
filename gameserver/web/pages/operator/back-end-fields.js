// The fields that the sections for opening a room and for profiles share.

import { attempt, h } from "../../dom.js";
import { field } from "../sign-in.js";

/** It gets its options a moment later. */
export function gameSelect(ask) {
  const select = h("select", { required: true });
  attempt(async () => select.append(...(await ask("games")).loaded.map((name) => h("option", {}, name))))();
  return select;
}

/** `read` turns what was typed for a player into the field that names them. */
export function playerNaming() {
  const select = h("select", {}, h("option", { value: "account" }, "Account number"), h("option", { value: "sub" }, "JWT sub"));
  function read(typed) {
    if (select.value === "sub") return { sub: typed };
    if (!/^#?\d{1,15}$/.test(typed)) throw new Error(`“${typed}” is not an account number`);
    return { account: Number(typed.replace("#", "")) };
  }
  return { element: field("Named by", select), read };
}

export function readJson(what, typed) {
  try {
    return JSON.parse(typed);
  } catch (error) {
    throw new Error(`${what} must be JSON: ${error.message}`);
  }
}
