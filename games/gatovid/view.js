import { button, h, patch, svg } from "/static/dom.js";
import { health, retell, title } from "./view-story.js";

// Each colour has a shape of its own.
const SHAPES = {
  red: "M20 33C6 23 6 11 14 10c3 0 5 2 6 4 1-2 3-4 6-4 8 1 8 13-6 23z", // a heart
  green: "M20 7l13 23H7z", // a triangle
  blue: "M20 6c5 8 10 12 10 18a10 10 0 0 1-20 0c0-6 5-10 10-18z", // a drop
  yellow: "M10 10h20v20H10z", // a square
  all: "M20 6l4 10 10 1-8 7 3 10-9-6-9 6 3-10-8-7 10-1z", // a star
};
const PURPOSES = { organ: "Add it to your body", virus: "Infect a rival's organ", medicine: "Cure or protect yours" };
const TREATMENTS = {
  transplant: ["Swap two players' organs", "M8 14h22l-6-6M32 26H10l6 6"],
  organ_thief: ["Take a rival's organ", "M30 8L12 26M12 14v12h12M6 34h28"],
  infection: ["Pass your viruses on", "M20 20L8 8v7M8 8h7M20 20L32 8v7M32 8h-7M20 20v14l-5-5M20 34l5-5"],
  latex_glove: ["Rivals lose their hands", "M13 34V13M18 22V7M23 22V8M28 12v22H13l-6-12"],
  medical_error: ["Swap bodies with a rival", "M8 18a12 12 0 0 1 22-5V6M30 13h-7M32 22a12 12 0 0 1-22 5v7M10 27h7"],
};

function art({ card_type: type, color, treatment_type: treatment }) {
  if (treatment) return svg("svg", { viewBox: "0 0 40 40", class: "treatment" }, svg("path", { class: "line", d: TREATMENTS[treatment][1] }));
  const small = type !== "organ" && "translate(8 8) scale(.6)";
  return svg("svg", { viewBox: "0 0 40 40", class: color },
    type === "virus" && svg("circle", { class: "spikes", cx: 20, cy: 20, r: 16.5 }),
    type === "virus" && svg("circle", { class: "line", cx: 20, cy: 20, r: 13.5 }),
    type === "medicine" && svg("path", { class: "line", d: "M11 2h18v7l4 3v26H7V12l4-3zM11 7h18" }),
    svg("path", { d: SHAPES[color], transform: small && (type === "medicine" ? "translate(8 11) scale(.6)" : small) }));
}

/** The places that a play is aimed at, each as a name and a pile. A whole body has no pile. */
const aims = (play) => ["", "1", "2"].filter((n) => play[`target${n}`]).map((n) => JSON.stringify([play[`target${n}`], play[`organ_pile${n}`] ?? null]));

export default function mount(root, table) {
  let [slot, picked, shown] = [null, null, null];

  function update() {
    const { view, actions, you } = table;
    if (shown !== view) [slot, picked, shown] = [null, null, view];
    const story = table.steps && retell(table.steps, you);
    const plays = actions.filter((play) => play.event === "play_card" && play.slot === slot && (!picked || aims(play).includes(picked)));
    const choose = (index) => {
      [slot, picked] = [slot === index ? null : index, null];
      update();
    };

    function aimAt(name, pile) {
      const place = JSON.stringify([name, pile]);
      const play = plays.find((each) => aims(each).includes(place));
      const click = () => {
        if (place !== picked && (picked || aims(play).length === 1)) return table.act(play);
        picked = picked ? null : place;
        update();
      };
      return { play, place, click };
    }

    function pile(name, content, index) {
      const { play, place, click } = aimAt(name, index);
      const label = `${name}, pile ${index + 1}: ${[...[content.organ, ...content.modifiers].filter(Boolean).map(title), health(content)].join(", ")}`;
      return button([content.organ && art(content.organ), h("span", { class: "marks" }, content.modifiers.map(art)), h("small", {}, health(content))], click, {
        class: ["piece pile", health(content), place === picked ? "chosen" : play && "legal"],
        disabled: !play, "data-key": place, "aria-label": label, title: label,
      });
    }

    function body([name, piles]) {
      const { play, click } = aimAt(name, null);
      const position = view.leaderboard?.[name]?.position ?? story?.places[name];
      return h("section", { class: ["body", name === you ? "own" : "rival", name === view.current_turn && !view.finished && "acting"] },
        h("div", { class: "row spread" }, h("b", {}, name === you ? `${name} (you)` : name),
          play && button("Swap bodies", click, { class: "slim legal", "data-key": `swap ${name}` })),
        position && piles.every(({ organ }) => !organ)
          ? h("p", { class: "done dim" }, `Finished in place ${position}`)
          : h("div", { class: "piles" }, piles.map((content, index) => pile(name, content, index))));
    }

    const held = (card, index) => button([art(card), h("b", {}, title(card)), h("small", {}, TREATMENTS[card.treatment_type]?.[0] ?? PURPOSES[card.card_type])],
      () => choose(index), { class: ["piece card", index === slot && "chosen"], disabled: !actions.length, "data-key": `card ${index}`, "aria-pressed": String(index === slot) });
    const [untargeted, pass] = [plays.find((play) => !aims(play).length), actions.find(({ event }) => event === "play_pass")];
    const hint = slot === null ? (pass ? "Discard more, or end your turn." : "Choose a card.")
      : picked ? "Now choose the organ to swap it with." : untargeted ? "" : plays.length ? "Choose a marked target, or discard it." : "It cannot be played now.";
    const bodies = Object.entries(view.bodies);
    patch(root, h("div", { class: "gatovid stack" },
      h("div", { class: "bodies" }, bodies.filter(([name]) => name !== you).map(body), bodies.filter(([name]) => name === you).map(body)),
      view.hand?.length > 0 && h("div", { class: "hand" }, view.hand.map(held)),
      actions.length > 0 && h("div", { class: "row" },
        untargeted && button("Play", () => table.act(untargeted), { class: "primary" }),
        button("Discard", () => table.act({ event: "play_discard", slot }), { disabled: slot === null }),
        pass && button("End turn", () => table.act(pass), { class: "primary" }),
        h("span", { class: "dim", role: "status" }, hint)),
      story?.lines.length > 0 && [h("h2", { class: "caption" }, "Moves, newest first"),
        h("ul", { class: "plain log", tabindex: 0, "data-key": "log" }, story.lines.toReversed().map((line) => h("li", {}, line)))]));
  }
  return update;
}
