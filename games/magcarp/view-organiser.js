// The organiser's page: starting and stopping rounds, and the teams with their tokens.

import { watchAim } from "/static/clicks.js";
import { attempt, button, copy, grid, h, patch, redraw, say } from "/static/dom.js";
import { call } from "/static/session.js";
import { tabStorage } from "/static/storage.js";
import { contestLine, roundsTable, watchContest } from "./view-contest.js";
import { caption } from "./view-parts.js";

// The organiser is the server's operator, whose own page keeps the token under this key too.
const TOKEN_KEY = "operator";
const ISSUED_KEY = "magcarp-issued";
// What a spreadsheet would take for a formula, a number, a date or a truth value. The server's CSV files have the same rule.
const NOT_TEXT = /^([-=+@'"(.,#%$€£¥₽\p{Nd}]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]*\p{Nd})/iu;

const ask = (route, body) => call(`/api/operator/magcarp/${route}`, { token: tabStorage.getItem(TOKEN_KEY), body });

export default async function organiserPage(page) {
  async function enter(token) {
    await call("/api/operator/status", { token });
    tabStorage.setItem(TOKEN_KEY, token);
    await showControls(page);
  }
  const input = h("input", { class: "grow", type: "password", required: true, autocomplete: "off" });
  redraw(page.root, h("form", { class: "panel", onsubmit: attempt(() => enter(input.value.trim())) },
    h("div", { class: "row" }, h("label", { class: "grow" }, "The operator's token", input), h("button", { class: "primary" }, "Open"))));
  if (tabStorage.getItem(TOKEN_KEY)) await attempt(() => enter(tabStorage.getItem(TOKEN_KEY)))();
}

/** An apostrophe before it marks a name as text. In many countries a spreadsheet begins a cell at each `;` too. */
function csvCell(name) {
  const marked = name.split(";").map((part) => (NOT_TEXT.test(part.normalize("NFKC").trimStart()) ? `'${part}` : part));
  return `"${marked.join(";").replaceAll('"', '""')}"`;
}

/** The server gives each token once, so the tab keeps those that it got until the organiser clears them. */
function issuedTokens() {
  const element = h("section", { class: "panel magcarp-long", id: "issued" });
  const stored = () => JSON.parse(tabStorage.getItem(ISSUED_KEY)) ?? [];

  function show(teams) {
    tabStorage.setItem(ISSUED_KEY, JSON.stringify(teams));
    const csv = ["\uFEFFname,token", ...teams.map(({ name, token }) => `${csvCell(name)},${token}`), ""].join("\r\n");
    const row = ({ name, token }) =>
      [h("bdi", {}, name), h("code", {}, token), button("Copy", () => copy("token", token), { class: "slim", "aria-label": `Copy the token of ${name}` })];
    element.hidden = !teams.length;
    patch(element,
      h("div", { class: "row" }, h("div", { class: "grow" }, caption("Tokens to hand out")),
        h("a", { class: "button slim", href: `data:text/csv;charset=utf-8,${encodeURIComponent(csv)}`, download: "tokens.csv" }, "Download"),
        button("Clear", () => confirm("Clear these tokens? They cannot be shown again.") && show([]), { class: "slim" })),
      h("p", { class: "dim small" }, "The server cannot show them again. They stay here until you clear them or close this tab."),
      grid(["Team", "Token", "Copy"], teams.map(row)));
  }

  function add(teams) {
    const replaced = new Set(teams.map(({ team_id }) => team_id));
    show([...teams, ...stored().filter(({ team_id }) => !replaced.has(team_id))]);
    element.scrollIntoView({ block: "nearest" });
  }
  show(stored());
  return { element, add };
}

function importForm(onImported) {
  const file = h("input", { type: "file", accept: ".csv,.txt" });
  const names = h("textarea", { rows: 4, placeholder: "name\nKites\nHawks" });
  const adopt = h("input", { type: "checkbox" });
  async function submit(event) {
    const hasTyped = names.value.trim() !== "";
    if (hasTyped === file.files.length > 0) throw new Error("Either choose a file or type the teams' names");
    const { teams } = await ask(`teams?adopt=${adopt.checked}`, file.files[0] ?? new Blob([names.value]));
    const added = teams.filter(({ token }) => token);
    event.target.reset();
    say(`New teams: ${added.length}. Already in the contest: ${teams.length - added.length}.`);
    await onImported(added);
  }
  return h("form", { class: "panel", onsubmit: attempt(submit) }, caption("Import teams"),
    h("label", { class: "stacked" }, "A CSV file with the column name, and optionally format and pace", file),
    h("label", { class: "stacked" }, "Or type or paste its lines, beginning with the headings", names),
    h("label", {}, adopt, "Take over the bots that already have these names, and give them new tokens"),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Import")));
}

async function showControls({ root, signal }) {
  const contest = await watchContest(signal);
  const issued = issuedTokens();
  const lists = h("div", { class: "stack" });
  const isAiming = watchAim(lists);

  /** `work` gives a false value if the organiser thinks better of it. */
  const control = (label, subject, work) => button(label, async () => {
    if (await work()) await contest.refresh();
  }, { class: "slim", "data-key": `${label} ${subject}`, "aria-label": `${label} ${subject}` });

  function roundControl({ id: round, name, status }) {
    if (status === "active") return control("Stop", name, () => confirm(`Stop ${name} now? The gold so far is its result.`) && ask("stop", { round }));
    if (status === "ended") return control("Repeat", name, () => confirm(`Play ${name} again now? That replaces its result.`) && ask("start", { round, again: true }));
    return control("Start", name, () => confirm(`Start ${name} now?`) && ask("start", { round }));
  }

  function teamRow({ team_id: team, name, disqualified }) {
    function disqualify() {
      const reason = prompt(`Disqualify ${name}? The team is told this reason:`);
      return reason !== null && ask("disqualify", { team, reason });
    }
    const replaceToken = async () => confirm(`Replace the token of ${name}? The old one stops working.`) && issued.add([await ask("token", { team })]);
    return [
      [h("bdi", {}, name), " ", disqualified && h("span", { class: "tag warn" }, "disqualified")],
      h("div", { class: "row" }, control("New token", `for ${name}`, replaceToken),
        disqualified ? control("Reinstate", name, () => ask("reinstate", { team })) : control("Disqualify", name, disqualify)),
    ];
  }

  function draw() {
    const { rounds, teams } = contest.latest;
    patch(lists,
      h("section", { class: "panel", id: "rounds" }, caption("Rounds"), roundsTable(rounds, "Control", roundControl)),
      h("section", { class: "panel magcarp-long", id: "teams" }, caption(`Teams: ${teams.length}`), teams.length > 0 && grid(["Team", "Controls"], teams.map(teamRow))));
  }

  const onImported = (teams) => {
    issued.add(teams);
    return contest.refresh();
  };
  contest.addEventListener("change", () => isAiming() || draw());
  redraw(root, contestLine(contest, signal), lists, importForm(onImported), issued.element);
  draw();
}
