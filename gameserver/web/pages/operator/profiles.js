// The operator's section that reads and changes a player's profile.

import { attempt, h, redraw } from "../../dom.js";
import { field } from "../sign-in.js";
import { gameSelect, playerNaming, readJson } from "./back-end-fields.js";

export function profiles({ root, ask }) {
  const [game, naming] = [gameSelect(ask), playerNaming()];
  const player = h("input", { required: true, spellcheck: "false" });
  const [about, outcome] = [h("div", { class: "stack long-word" }), h("p", { role: "status" })];
  const text = h("textarea", { required: true, rows: 14, spellcheck: "false" });
  const editor = h("form", { class: "panel stack", onsubmit: attempt(save) }, about, field("Profile, as JSON", text),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Save"), outcome));
  let shown;

  function show(found) {
    shown = found;
    redraw(about, h("h2", {}, h("bdi", {}, found.name), `, account ${found.account}, in ${found.game}`),
      found.unreadable && h("p", { class: "warning" }, `Saving replaces it: ${found.unreadable}.`));
    text.value = found.unreadable ? found.profile : JSON.stringify(found.profile, null, 2);
    outcome.textContent = "";
    if (!editor.isConnected) root.append(editor);
  }

  async function read() {
    show(await ask(`profile?${new URLSearchParams({ game: game.value, ...naming.read(player.value.trim()) })}`));
  }

  async function save() {
    outcome.textContent = "";
    const typed = readJson("The profile", text.value);
    if (typed?.constructor !== Object) throw new Error("The profile must be a JSON object");
    // Only what was edited is sent, since JavaScript has rounded any whole number past 2 ** 53.
    const isEdited = ([name, value]) => shown.unreadable || JSON.stringify(value) !== JSON.stringify(shown.profile[name]);
    const profile = Object.fromEntries(Object.entries(typed).filter(isEdited));
    show(await ask("profile", { account: shown.account, game: shown.game, version: shown.version, profile, replace: shown.unreadable !== null }));
    outcome.textContent = "Saved.";
  }

  root.append(h("form", { class: "panel stack", onsubmit: attempt(read) }, h("h2", {}, "Find a profile"),
    h("div", { class: "row" }, field("Game", game), naming.element, field("Player", player)),
    h("div", { class: "row" }, h("button", {}, "Read"))));
}
