// The list of a room's players, with what is known of each.

import { button, h } from "../../dom.js";

const MAX_SEATS_SHOWN = 32;
const DEPARTURES = { idle: "was idle", away: "stayed away", kicked: "was removed", removed: "was removed", banned: "was removed" };

export const takenSeats = (document) => document.seats.filter(({ holder }) => holder !== "nobody");
export const leads = ({ you, leader }) => you !== null && you === leader;
/** Only a room that the operator has opened for given players is private and has no leader. */
export const isArranged = (document) => !document.public && !document.policy.has_leader;
export const departure = (seat) => DEPARTURES[seat.gone] ?? "left";

const tag = (text, tone) => h("span", { class: ["tag", tone] }, text);

function presenceTag({ holder, gone, covered, away }) {
  if (holder === "bot") return gone ? tag(`${departure({ gone })}: a bot plays`, "warn") : tag("bot");
  if (holder === "nobody") return tag(departure({ gone }), "warn");
  return away && tag(covered ? "away: a bot covers" : "away", "warn");
}

function tags(seat, { you, leader, phase, policy, gone, tick_seconds: tickSeconds }) {
  const isPlaying = phase === "playing";
  return [
    seat.seat === you && tag("you"),
    seat.seat === leader && tag("leader"),
    isPlaying && policy.open_table && tickSeconds === null && tag(`seat ${seat.seat}`),
    seat.team !== null && tag(`team ${seat.team + 1}`),
    !gone && presenceTag(seat),
    phase === "lobby" && seat.holder === "player" && seat.ready && tag("ready", "good"),
    isPlaying && seat.holder === "player" && seat.timeouts > 0 && tag("out of time: the server moved", "warn"),
    isPlaying && seat.place !== null && tag(`place ${seat.place}`),
    seat.holder === "player" && seat.wants_rematch && tag("wants a rematch", "good"),
  ];
}

export function seatList(room) {
  const { document } = room;
  const { phase, policy, you } = document;
  // People come and go at an open table, so its list would only grow.
  const listed = policy.open_table ? takenSeats(document) : document.seats;
  const mayRemove = leads(document) && !document.gone && (phase === "lobby" || (phase === "playing" && policy.open_table));
  const remove = ({ name, holder }) => () =>
    (holder === "bot" || confirm(`Remove ${name}? They cannot come back to this room.`)) && room.send("kick", { name });
  const row = (seat) => h("li", { class: ["seat", document.to_act.includes(seat.seat) && "acting"], "data-key": seat.name },
    h("span", { class: `avatar hue-${(seat.team ?? seat.seat) % 6}`, "aria-hidden": "true", "data-initial": [...seat.name][0] }),
    h("span", { class: "row grow" }, h("bdi", { class: "player-name" }, seat.name), tags(seat, document)),
    mayRemove && seat.seat !== you &&
      button("Remove", remove(seat), { class: "slim", "data-key": `remove ${seat.name}`, "aria-label": `Remove ${seat.name}` }));
  return listed.length > 0 && h("section", { class: "panel", id: "players", "aria-label": "Players" },
    h("h2", { class: "caption" }, `Players: ${takenSeats(document).length}`),
    h("ul", { class: "plain" }, listed.slice(0, MAX_SEATS_SHOWN).map(row),
      listed.length > MAX_SEATS_SHOWN && h("li", { class: "dim small" }, `and ${listed.length - MAX_SEATS_SHOWN} more`)));
}
