// The operator's section that finds any account, and mutes or bans it.

import { attempt, button, h, keep, patch } from "../../dom.js";
import { lengthChoice, moment } from "./parts.js";

const LENGTHS = { "10 minutes": 600, "1 hour": 3600, "1 day": 86_400, "7 days": 7 * 86_400, "30 days": 30 * 86_400, "No end": null };
const LISTS = { "": "All accounts", mute: "The muted", ban: "The banned" };
const KINDS = { guest: "guest", bot: "bot", password: "account", jwt: "JWT" };

/** `wanted` is an account's id. */
export function players({ root, ask, change, refresh, show, wanted }) {
  const find = h("input", {
    type: "search", class: "grow", maxlength: 500, placeholder: "Name, #id, email or sub", value: wanted && `#${wanted}`, oninput: attempt(refresh),
  });
  const under = h("select", { onchange: attempt(refresh) }, Object.entries(LISTS).map(([value, title]) => h("option", { value }, title)));
  const reason = h("input", { class: "grow", maxlength: 500, autocomplete: "off" });
  const length = lengthChoice(LENGTHS, "1 day");
  const list = h("div", { class: "stack" });
  root.append(h("section", { class: "panel" }, h("div", { class: "row" }, h("label", { class: "grow wide" }, "Find", find), h("label", {}, "Show", under)), list));
  find.focus();
  // The mute or ban whose terms are being typed.
  let drafted = null;
  let latest;

  const draft = (label, route, { account, name }) => button(label, () => {
    drafted = { label, route, account };
    reason.value = "";
    draw(latest);
    reason.focus();
  }, { class: "slim", "data-key": `${route} ${account}`, "aria-label": `${label} ${name}` });

  function endDraft() {
    drafted = null;
    draw(latest);
  }

  const impose = attempt(async () => {
    await ask(drafted.route, { account: drafted.account, reason: reason.value, seconds: length.read() });
    endDraft();
    await refresh();
  });

  const terms = () => h("form", { class: "row", onsubmit: impose, "data-key": "terms" },
    h("label", { class: "grow wide" }, "Reason", keep(reason)), h("label", {}, "For", keep(length.element)),
    h("button", { class: "primary" }, drafted.label), button("Cancel", endDraft),
    h("small", { class: "dim wide" }, "The player is told the reason."));

  const sanction = (title, held) => held && h("p", { class: "warning", "data-key": title },
    `${title} ${held.until === null ? "with no end" : `until ${moment(held.until)}`}`, held.reason && [": ", h("bdi", {}, held.reason)]);

  function entry(found) {
    const { account, name, kind, email, sub, created_at: createdAt, mute, ban } = found;
    return h("li", { class: "entry", "data-key": account },
      h("div", { class: "row" }, h("b", {}, h("bdi", {}, name)), h("span", { class: "dim" }, `#${account}`), h("span", { class: "tag" }, KINDS[kind])),
      h("p", { class: "dim small" }, (email ?? sub) && [h("bdi", {}, email ?? sub), ", "], `since ${moment(createdAt)}`),
      h("div", { class: "row", "data-key": "actions" },
        mute ? change("Unmute", name, "unmute", { account }, { asks: false }) : draft("Mute", "mute", found),
        ban ? change("Unban", name, "unban", { account }, { asks: false }) : draft("Ban", "ban", found),
        button("Reports", () => show("Reports", account), { class: "slim", "data-key": `reports ${account}`, "aria-label": `Reports about ${name}` })),
      sanction("Muted", mute), sanction("Banned", ban),
      drafted?.account === account && terms());
  }

  function draw(answer) {
    latest = answer;
    if (!answer.accounts.some(({ account }) => account === drafted?.account)) drafted = null;
    patch(list, answer.accounts.length ? h("ul", { class: "plain" }, answer.accounts.map(entry)) : h("p", { class: "dim" }, "No account was found."),
      answer.more && h("p", { class: "dim" }, "There are more. Find one by its name."));
  }

  function load() {
    find.disabled = Boolean(under.value);
    const query = under.value ? `under=${under.value}` : `find=${encodeURIComponent(find.value)}`;
    // New accounts would push down the one that the operator is about to press, so the list stands still meanwhile.
    const standsStill = latest?.query === query && list.matches(":hover, :has(form)") && query === "find=";
    return ask(`accounts?${query}`).then((answer) => ({ ...(standsStill ? inOldOrder(answer) : answer), query }));
  }

  const inOldOrder = ({ accounts }) => ({
    ...latest, accounts: latest.accounts.map((old) => accounts.find(({ account }) => account === old.account) ?? old),
  });

  return { load, draw };
}
