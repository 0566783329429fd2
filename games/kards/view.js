import { at } from "/static/address.js";
import { button, h, keep, patch, svg, words } from "/static/dom.js";

const KEYWORDS = {
  alpine: "On arrival, +1/+1 for each other friendly Alpine unit.",
  ambush: "Against the first attack of a turn, it hits back first.",
  blitz: "Can act in the turn that it arrives.",
  fury: "Can attack twice a turn.",
  guard: "Its neighbours can be attacked only by artillery and bombers.",
  heavy_armor: "Takes that much less damage in combat.",
  mobilize: "+1/+1 at the start of your turn, until it is damaged.",
  shock: "Its first attack on a unit meets no return hit.",
  smokescreen: "Cannot be attacked until it moves or attacks.",
  pinned: "Cannot act until its owner's next turn has ended.",
  suppressed: "Has lost its keywords and abilities.",
  armed: "Fires by itself in the enemy's next turn.",
};
const ICONS = {
  infantry: "M2 2h20v12H2zM2 2l20 12M22 2L2 14",
  tank: "M2 2h20v12H2zM8 5h8a3 3 0 0 1 0 6H8a3 3 0 0 1 0-6",
  artillery: "M2 2h20v12H2zM12 6a2 2 0 1 0 .1 0",
  fighter: "M12 1v14M3 9l9-4 9 4M8 15l4-2 4 2",
  bomber: "M12 1v14M1 7h22M6 4v5M18 4v5M8 14h8",
  order: "M3 2h18v12H3zM3 2l9 7 9-7",
  countermeasure: "M12 1l9 14H3zM12 7v3M12 12v1",
  hq: "M7 15V1h12l-3 3.5L19 8H7M3 15h10",
};
const LOG = {
  turn: "— Turn {amount}: {player}", mulligan: "{player} replaces {amount} opening cards", fatigue: "{player} has no card to draw",
  discarded: "{player} discards {name}", deployed: "{player} deploys {name}", added: "{name} joins {player}",
  ordered: "{player} plays {name}{on}", countered: "{player} springs {name}{on}", moved: "{name} moves to the front",
  attacked: "{name} attacks {target}", damaged: "{player}'s {name} takes {amount}", healed: "{player}'s {name} gains {amount}",
  retreated: "{name} retreats", returned: "{name} returns to the hand", gained: "{player} gains kredits", surrendered: "{player} surrenders",
  changed: "{player}'s {name} gets new numbers or keywords",
};
const DECKS = { britain: "British", germany: "German", japan: "Japanese", soviet: "Soviet", usa: "US" };

export async function loadouts() {
  const { decks } = await (await fetch(at("/api/kards/cards"))).json();
  return [{ label: "A random deck", value: null }, ...Object.keys(decks).map((deck) => ({ label: `The ${DECKS[deck] ?? words(deck)} deck`, value: { deck } }))];
}

function traits(card) {
  const names = new Set([...(card.keywords ?? []), card.heavy_armor && "heavy_armor", ...["pinned", "suppressed", "armed"].filter((name) => card[name])]);
  return [...names].filter(Boolean).map((name) => [name === "heavy_armor" ? `Armor ${card.heavy_armor}` : words(name), KEYWORDS[name]]);
}

const explain = (card) => card.kind === "hq" ? `HQ, ${card.defense} defense. At 0, its owner loses the match.` : [
  `${card.name}${card.attack === undefined ? "" : `, ${card.attack}/${card.defense} ${card.kind}, ${card.operation_cost} K to move or attack`}.`,
  ...traits(card).map(([name, text]) => `${name}: ${text}`), card.text].filter(Boolean).join(" ");

const face = (card) => [
  h("span", { class: "top" }, card.cost !== undefined && h("b", { class: "cost" }, `${card.cost}K`),
    svg("svg", { viewBox: "0 0 24 16" }, svg("path", { d: ICONS[card.kind] }))),
  h("b", { class: "name" }, card.name ?? "HQ"),
  h("span", { class: "traits" }, traits(card).map(([name, text]) => h("abbr", { title: text }, name))),
  card.cost !== undefined && h("span", { class: "text" }, card.text),
  card.defense !== undefined && h("span", { class: "numbers" }, card.attack !== undefined && `${card.attack} / `,
    h("span", { class: card.defense < card.full_defense && "hurt" }, String(card.defense))),
];

function logLine(event, sides) {
  const values = { amount: 0, ...event, player: sides[event.player].name, on: event.target ? ` on ${event.target}` : "" };
  return h("li", { class: event.kind === "turn" && "dim" }, (LOG[event.kind] ?? `{name} is ${event.kind}`).replace(/\{(\w+)\}/g, (_, key) => values[key]));
}

export default function mount(root, table) {
  const detail = h("p", { class: "detail dim small" }, "Point at a card to have it explained.");
  let [choice, rejects, shown] = [{}, new Set(), null]; // the choice is the part of an action that is settled

  function update() {
    const { view, actions } = table;
    if (shown !== view) [choice, shown] = [{}, view];
    const [me, mulligan] = [view.seat ?? 0, actions[0]?.event === "mulligan"];
    const matching = (wanted) => actions.filter((action) => Object.entries(wanted).every(([key, value]) => action[key] === value));
    const options = Object.keys(choice).length ? matching(choice) : [];
    const needsPlace = "card" in choice && !("position" in choice) && options.some((action) => "position" in action);
    const select = (next) => {
      choice = JSON.stringify(next) === JSON.stringify(choice) ? {} : next;
      update();
    };
    const settle = (part) => {
      const left = matching({ ...choice, ...part });
      return left.length === 1 && ("target" in part || !left[0].target) ? table.act(left[0]) : select({ ...choice, ...part });
    };
    // Never disabled, so that any card can be explained by keyboard or touch.
    const tile = (card, key, classes, click) => {
      const show = () => (detail.textContent = explain(card));
      return button(face(card), () => click?.(), { class: ["piece", ...classes], "data-key": key, "aria-description": explain(card), onpointerenter: show, onfocus: show });
    };

    function piece(unit) {
      const aimed = !needsPlace && (unit.id !== "HQ" || unit.player !== me) && options.some((action) => action.target === unit.id);
      const able = matching({ unit: unit.id }).length > 0;
      const click = aimed ? () => settle({ target: unit.id }) : able && (() => select({ unit: unit.id }));
      return tile(unit, unit.id + unit.player, [unit.player === me ? "ours" : "theirs", aimed && "legal", able && "able", choice.unit === unit.id && "chosen"], click || null);
    }

    function line(label, pieces, open) {
      const gap = (position) => open && button("+", () => settle({ position }), { class: "gap legal", "data-key": `gap ${position}`, "aria-label": `Place at position ${position + 1}` });
      return h("div", { class: "line", role: "group", "aria-label": label }, gap(0),
        pieces.map((unit, index) => [piece(unit), gap(index + 1)]), !pieces.length && !open && h("span", { class: "dim" }, `${label}: empty`));
    }

    function held(card, slot) {
      const able = matching({ card: slot }).length > 0;
      const click = mulligan ? () => update(rejects.delete(slot) || rejects.add(slot)) : able && (() => select({ card: slot }));
      return tile(card, `card ${slot}`, ["held", able && "able", choice.card === slot && "chosen", mulligan && rejects.has(slot) && "rejected"], click || null);
    }

    const side = ({ name, nation, kredits, slots, hand, deck }) => h("div", { class: "row spread" },
      h("span", { class: "row" }, h("b", {}, name), h("span", { class: "tag" }, nation.toUpperCase())),
      h("span", { class: "row" }, h("span", { class: "dim small" }, `Hand ${hand} · deck ${deck}`), h("b", { class: "kredits" }, `${kredits} / ${slots} K`)));
    const plain = options.length === 1 && "card" in choice && !options[0].target && !needsPlace && options[0];
    const hint = mulligan ? "Choose the cards to replace." : needsPlace ? "Choose a place." : plain ? "" : options.length ? "Choose a marked target." : "Choose a lit card or unit.";
    patch(root, h("div", { class: "kards stack" },
      side(view.sides[1 - me]),
      line("The enemy's support line", view.support[1 - me]),
      h("div", { class: "front" }, line("The front line", view.front, options.some(({ event }) => event === "move"))),
      line("Your support line", view.support[me], needsPlace),
      side(view.sides[me]),
      actions.length > 0 && h("div", { class: "row" },
        plain && button(plain.event === "disarm" ? "Disarm" : view.hand[plain.card].kind === "countermeasure" ? "Arm" : "Play", () => table.act(plain), { class: "primary" }),
        mulligan
          ? button(rejects.size ? `Replace ${rejects.size}` : "Keep this hand", () => table.act({ event: "mulligan", cards: [...rejects] }), { class: "primary", "data-key": "mulligan" })
          : button("End turn", () => table.act({ event: "end_turn" }), { class: actions.length === 1 && "primary" }),
        h("span", { class: "dim", role: "status" }, hint)),
      view.hand && h("div", { class: "hand", role: "group", "aria-label": "Your hand" }, view.hand.map(held)),
      keep(detail),
      h("h2", { class: "caption" }, "Combat log, newest first"),
      h("ul", { class: "plain log", tabindex: 0, "data-key": "log" }, view.log.events.filter(({ kind }) => kind !== "drew").reverse().map((event) => logLine(event, view.sides)))));
  }
  return update;
}
