// The visitor's own part in a tournament: entering it, their match, and withdrawing.

import { attempt, button, h, keep } from "../../dom.js";
import { connectAs } from "../../identity.js";
import { call, session, waysIn } from "../../session.js";
import { loadoutForm } from "../../views.js";
import { nameField } from "../invitation.js";
import { isUnfinished } from "./about.js";

/** Resolves to a function that draws the panel, from the tournament and what `/api/me/tournaments` says of it. */
export async function entryPanel(id, game, refresh) {
  const [name, loadout] = [nameField(), game && (await loadoutForm(game))];
  const canEnter = Boolean(session.token) || (await waysIn()).guests;

  async function post(action, body = {}) {
    await call(`/api/tournaments/${id}/${action}`, { token: session.token, body });
    await refresh();
  }

  async function enter() {
    await connectAs(name.value);
    await post("join", { loadout: loadout?.readChecked() });
  }

  const form = h("form", { class: "stack", onsubmit: attempt(enter) },
    h("label", {}, "Your name", name), h("div", { class: "fields" }, loadout?.elements),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Enter")));

  function entered(tournament, own) {
    const isOpen = tournament.phase === "open";
    async function withdraw() {
      if (isOpen || confirm("Withdraw? You lose a match that you have not finished, and cannot enter again.")) await post("withdraw");
    }
    return [
      h("p", { role: "status" }, situation(tournament, own)),
      h("div", { class: "row" }, own.room && h("a", { class: "button primary", href: `/r/${own.room}` }, "Play your match"), button("Withdraw", withdraw)),
    ];
  }

  function content(tournament, own) {
    if (own?.status === "removed") return h("p", {}, "The operator has removed you from this tournament.");
    if (!isUnfinished(tournament)) return null;
    if (own?.status === "withdrawn") return h("p", {}, "You are withdrawn from this tournament.");
    if (own) return isKnockedOut(tournament, own.account) ? h("p", {}, "You are knocked out.") : entered(tournament, own);
    if (tournament.phase !== "open") return null;
    return canEnter ? keep(form) : h("p", {}, h("a", { href: "/sign-in" }, "Sign in"), " to enter.");
  }

  return (tournament, own) => {
    const inside = content(tournament, own);
    return inside && h("section", { class: "panel", id: "entry", "aria-label": "Your part" }, inside);
  };
}

function isKnockedOut({ format, rounds, standings }, account) {
  const own = standings.find((line) => line.account === account);
  const played = rounds.flatMap(({ round, matches }) => matches.map((match) => ({ round, ...match })));
  const last = played.findLast(({ players }) => players.some((player) => player.account === account));
  return format === "knockout" && Boolean(last?.ending) && own.tie_breaks.rounds_won < last.round;
}

function situation({ phase, wait_seconds: wait }, own) {
  if (own.room) return "Your match is ready.";
  if (phase !== "open") return "Your next match begins when this round is over. This page takes you to it.";
  return `You have entered. Keep this page open, and it takes you to each match.${wait ? ` Whoever has not come after ${wait} s loses it.` : ""}`;
}
