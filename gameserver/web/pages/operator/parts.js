// What the sections of moderation have in common.

import { button, h } from "../../dom.js";

export const moment = (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A list of lengths of time, by their names. `read` gives the seconds of the one that is chosen. */
export function lengthChoice(lengths, chosen) {
  const element = h("select", {}, Object.keys(lengths).map((name) => h("option", { selected: name === chosen }, name)));
  return { element, read: () => lengths[element.value] };
}

/** A button that opens an account in the section Players. */
export const accountButton = (show, account, name) =>
  button(name ? [h("bdi", {}, name), ` #${account}`] : `#${account}`, () => show("Players", account), { class: "slim account", "data-key": `account ${account}` });

/** Pages through a list that has the newest first. `query` asks for the page, and `buttons` turn it. */
export function pager(refresh) {
  // For each page that has been turned, the id of its last entry.
  const turned = [];
  const turn = (change) => () => {
    change();
    return refresh();
  };
  return {
    query: () => `before=${turned.at(-1) ?? ""}`,
    reset: () => turned.splice(0),
    buttons: (entries, more) => (more || turned.length > 0) && h("div", { class: "row", "data-key": "pages" },
      button("Newer", turn(() => turned.pop()), { disabled: !turned.length }),
      button("Older", turn(() => turned.push(entries.at(-1).id)), { disabled: !more })),
  };
}
