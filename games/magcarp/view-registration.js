// The panel "Your team": registering one, and then its token and a first command.

import { serverUrl } from "/static/address.js";
import { attempt, button, h, oneAtATime, patch, say } from "/static/dom.js";
import { caption, copyable } from "./view-parts.js";
import { MOVE } from "./view-team.js";

const FORMATS = { spec: "spec: exact numbers", contest: "contest: as in 2024" };
const WITHOUT_CONTEST = { registration: "open", format: "spec", pace: true };
// Contest rules refuse a thrust above the world's limit, which is this much unless the world lowers it.
const SAMPLE_THRUST = 10;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function curlCommand({ token, details }, world) {
  const thrust = Math.min(SAMPLE_THRUST, world?.config.max_acceleration ?? Infinity);
  const order = { id: details.carpets[0], acceleration: { x: thrust, y: 0 } };
  return `curl --compressed ${serverUrl}${MOVE} -H ${quoted(`X-Auth-Token: ${token}`)} -d ${quoted(JSON.stringify({ transports: [order] }))}`;
}

/** `contest` is from `watchContest`, or null on a server that has none. `activeWorld` gives the world that is being played, if it is known. */
export function registrationPanel(team, contest, activeWorld) {
  const root = h("section", { class: "stack", id: "team" });
  const { registration, format, pace } = contest?.latest ?? WITHOUT_CONTEST;
  const alone = oneAtATime();
  const submitting = (work) => attempt(alone((event) => work(new FormData(event.target))));
  const register = submitting((form) => team.register({ name: form.get("team"), format: form.get("format"), pace: form.has("pace") }));
  const adopt = submitting((form) => team.adopt(form.get("token").trim()));
  const forget = () => confirm("Forget this team here? Only its token can bring it back.") && team.forget();
  const mayEnter = () => registration === "open" && contest && !contest.latest.teams.some((entrant) => team.isOwn(entrant));
  let toldProblem = null;

  const registrationForm = () => h("form", { class: "stack", "data-key": "register", onsubmit: register },
    h("label", {}, "Name", h("input", { class: "grow", name: "team", required: true, maxlength: 48 })),
    h("label", {}, "Format", h("select", { class: "grow", name: "format" },
      Object.entries(FORMATS).map(([value, label]) => h("option", { value, selected: value === format }, label)))),
    h("label", {}, h("input", { type: "checkbox", name: "pace", checked: pace }), "Pacing: an early request waits, and is not refused"),
    h("button", { class: "primary" }, "Register"));

  const waysIn = () => [
    registration === "open" ? registrationForm() : h("p", {}, "Registration is closed. The organiser hands out the teams' tokens."),
    h("form", { class: "row", "data-key": "adopt", onsubmit: adopt },
      h("label", { class: "grow" }, registration === "open" ? "Or its token" : "Your token",
        h("input", { class: "grow", name: "token", required: true, type: "password", autocomplete: "off" })),
      h("button", {}, "Use")),
  ];

  const ownTeam = ({ details, problem, token }) => [
    h("div", { class: "row" },
      details && [h("b", {}, h("bdi", {}, details.name)), h("span", { class: "tag" }, `${details.format} format`), details.pace && h("span", { class: "tag" }, "paced")],
      button("Forget it", forget, { class: "slim" })),
    problem && h("p", { class: "warning", id: "team-problem" }, problem),
    Boolean(details?.barred && mayEnter()) && button("Enter the contest", () => team.enterContest(), { class: "primary" }),
    h("details", { open: !root.querySelector("details") }, h("summary", {}, "Token and first command"), h("div", { class: "stack" },
      h("p", { class: "dim small" }, "Only this browser has the token, so keep a copy. Whoever sees it can play as your team."),
      copyable("token", token, "token"),
      details && [
        h("p", { class: "dim small" }, "This sends your first carpet east, until another command comes."),
        copyable("command", curlCommand(team, activeWorld()), "curl"),
      ])),
  ];

  function draw() {
    patch(root, caption("Your team"), team.token ? ownTeam(team) : waysIn());
    // The panel may be out of sight.
    if (team.problem && team.problem !== toldProblem) say(team.problem);
    toldProblem = team.problem;
  }
  team.addEventListener("change", draw);
  draw();
  return root;
}
