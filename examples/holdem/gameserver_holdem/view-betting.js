// The buttons of your turn, and the size of a raise.

import { attempt, button, h } from "/static/dom.js";

/** Returns a function that draws them. `onChange` is called when they need drawing again. */
export function makeBetting(table, onChange) {
  // What is in the box, which may be no legal amount while it is being typed.
  let amount = null;
  let shownPrompt = null;

  function setAmount(value) {
    amount = value;
    onChange();
  }

  function raising([least, most], own, owed) {
    const highestBet = own.bet + owed;
    const ofPot = (share) => Math.min(most, Math.max(least, highestBet + Math.round(share * (table.view.pot + owed))));
    const sizes = { Least: least, "½ pot": ofPot(0.5), Pot: ofPot(1), "All in": most };
    const value = amount ?? least;
    const bounds = { min: least, max: most, value, oninput: ({ target }) => setAmount(target.value) };
    const verb = Number(value) === most ? "All in for" : highestBet ? "Raise to" : "Bet";
    return {
      submit: h("button", { class: "primary", "data-key": "raise" }, `${verb} ${value}`),
      size: least < most && [
        h("div", { class: "row" },
          h("input", { type: "range", class: "grow", "aria-label": "The size of the raise", "data-key": "slider", ...bounds }),
          h("input", { type: "number", required: true, "aria-label": "Chips to raise to", "data-key": "amount", ...bounds })),
        h("div", { class: "choices" }, Object.entries(sizes).map(([label, size]) => button(label, () => setAmount(size), { class: "small" }))),
      ],
    };
  }

  return function draw() {
    const { view, actions } = table;
    if (!actions.length) return null;
    if (shownPrompt !== table.document.prompt) [amount, shownPrompt] = [null, table.document.prompt];
    const own = view.seats.find(({ seat }) => seat === view.you);
    const raise = view.raise_to && raising(view.raise_to, own, view.to_call);
    const onsubmit = attempt(() => table.act({ event: "raise", to: Number(amount ?? view.raise_to[0]) }));
    const send = (event) => () => table.act({ event });
    return h("form", { class: "betting", "aria-label": "Your move", onsubmit },
      h("div", { class: "choices" },
        button("Fold", send("fold")),
        view.to_call ? button(`Call ${view.to_call}`, send("call")) : button("Check", send("check")),
        raise?.submit),
      raise?.size);
  };
}
