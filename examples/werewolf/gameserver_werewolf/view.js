// The village in the browser: the time of day, your role, and a tile for each player.

import { button, every, h, patch, svg } from "/static/dom.js";

const ICONS = {
  day: "M20 12a8 8 0 1 0 .1 0M20 3v4M20 33v4M3 20h4M33 20h4M8 8l3 3M29 29l3 3M8 32l3-3M29 11l3-3",
  night: "M22 5a15 15 0 1 0 13 19A12 12 0 0 1 22 5z",
  wolf: "M8 5l8 8h8l8-8 2 18-10 11h-8L6 23zM13 20l4 2M27 20l-4 2M18 29h4",
  seer: "M3 21c9-13 25-13 34 0-9 12-25 12-34 0zM20 15a5.5 5.5 0 1 0 .1 0M20 3v4M9 6l2 3M31 6l-2 3",
  villager: "M5 20L20 6l15 14M9 17v17h22V17M17 34V24h6v10",
  unknown: "M20 6a7 7 0 1 0 .1 0M7 35c1-14 25-14 26 0z",
  dead: "M10 35V16c0-14 20-14 20 0v19M5 35h30M20 14v12M15 18h10",
};
const ROLES = {
  wolf: ["a wolf", "You win when the wolves are as many as the others."],
  seer: ["the seer", "Each night you may learn one player's role."],
  villager: ["a villager", "You win when every wolf is banished."],
};
const REQUESTS = {
  vote: "Choose whom to banish. Your vote is final.",
  attack: "Choose whom to attack.",
  inspect: "Choose whose role to see.",
};
const VERBS = { vote: "Vote for", attack: "Attack", inspect: "Inspect" };
const WINNERS = { wolves: "The wolves have won", village: "The village has won" };

const icon = (name) => svg("svg", { viewBox: "0 0 40 40", class: name, "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export default function mount(root, table) {
  // A choice cannot be taken back, so a tile is picked first and then confirmed.
  let picked = null;
  let pickedIn = null;

  function request() {
    const { view, seat, actions, names } = table;
    if (view.winner) return "";
    if (actions.length) return REQUESTS[actions[0].event];
    if (seat === null) return view.phase === "day" ? "The village is voting." : "The village is asleep.";
    if (!view.living.includes(seat)) return "You are dead. Only the dead hear you, and you still win or lose with your team.";
    if (view.choices[seat] !== null) return `You have chosen ${names[view.choices[seat]]}. The ${view.phase} goes on until its time is up.`;
    return view.phase === "night" && view.roles[seat] === "villager" ? "You are asleep until the morning." : "";
  }

  function news() {
    const { view, names } = table;
    if (view.phase_number === 1 && !view.winner) return "";
    const death = view.deaths.at(-1);
    if (death.phase === "day") return `The village has banished ${names[death.seat]}.`;
    return view.phase === "day" || view.winner ? `The wolves have killed ${names[death.seat]}.` : "Nobody was banished.";
  }

  function tile(role, seat) {
    const { view, names } = table;
    const death = view.deaths.find((each) => each.seat === seat);
    const isVoting = view.phase === "day" || view.roles[table.seat] === "wolf";
    const votes = isVoting ? view.choices.filter((named) => named === seat).length : 0;
    const choice = view.choices[seat];
    const isOpen = table.actions.some(({ target }) => target === seat);
    const fate = death && (death.phase === "day" ? "banished" : "killed");
    const pick = () => {
      picked = picked === seat ? null : seat;
      update();
    };
    return button([
      icon(role ?? (death ? "dead" : "unknown")),
      h("b", {}, seat === table.seat ? `${names[seat]} (you)` : names[seat]),
      h("small", {}, [role, fate].filter(Boolean).join(", ")),
      choice !== null && h("small", {}, `chose ${names[choice]}`),
      votes > 0 && h("span", { class: "votes" }, votes === 1 ? "1 vote" : `${votes} votes`),
    ], pick, {
      class: ["piece", death && "gone", isOpen && (picked === seat ? "chosen" : "legal")],
      disabled: !isOpen, "data-key": `seat ${seat}`, "aria-pressed": isOpen && String(picked === seat),
    });
  }

  function drawTime() {
    const { view } = table;
    const bar = root.querySelector("progress");
    if (!bar) return;
    const left = Math.max(0, view.ends_at - table.now());
    bar.value = left / (view.ends_at - view.began_at);
    root.querySelector(".left").textContent = `${Math.ceil(left)} s`;
  }

  function update() {
    const { view, seat, actions, names } = table;
    if (pickedIn !== view.phase_number || !actions.length) [picked, pickedIn] = [null, view.phase_number];
    const action = actions.find(({ target }) => target === picked);
    const role = ROLES[view.roles[seat]];
    const isTimed = !view.winner && table.document?.phase === "playing";
    const heading = WINNERS[view.winner] ?? `${view.phase === "day" ? "Day" : "Night"} ${Math.ceil(view.phase_number / 2)}`;
    patch(root, h("div", { class: "werewolf stack" },
      h("div", { class: ["sky", view.phase] }, icon(view.phase),
        h("div", { class: "grow", role: "status" }, h("h2", {}, heading), h("p", {}, news())),
        isTimed && [h("b", { class: "left" }), h("progress", { "aria-label": `What is left of the ${view.phase}` })]),
      role && h("p", {}, h("b", {}, `You are ${role[0]}. `), h("span", { class: "dim" }, role[1])),
      h("div", { class: "village", role: "group", "aria-label": "The players" }, view.roles.map(tile)),
      h("div", { class: "row request" },
        action && button(`${VERBS[action.event]} ${names[picked]}`, () => table.act(action), { class: "primary", "data-key": "confirm" }),
        h("span", { class: "dim", role: "status" }, request()))));
    drawTime();
  }

  every(0.25, table.signal, drawTime);
  return update;
}
