import { animate, every, h, patch, steering } from "/static/dom.js";

const [WIDTH, HEIGHT, RADIUS, SPEED] = [800, 600, 16, 9];
const COLORS = ["#f2b84b", "#74b6ff", "#6fd39a", "#ff8577", "#c9a2ff", "#5fd8d8", "#f59ad0", "#d5d9e4"];
const TEAM_COLORS = ["#f2b84b", "#74b6ff"];

/** The server's `walk`. */
function step(me, { dx, dy }) {
  if (!me.hp) return me;
  const pace = SPEED / Math.max(1, Math.sqrt(dx * dx + dy * dy));
  const along = (value, side) => Math.floor(Math.min(Math.max(value, RADIUS), side - RADIUS) * 10 + 0.5) / 10;
  return { ...me, x: along(me.x + dx * pace, WIDTH), y: along(me.y + dy * pace, HEIGHT) };
}

export default function mount(root, table) {
  const { net, signal } = table;
  const canvas = h("canvas", { class: "skirmish", tabindex: 0, role: "application", "aria-label": "The field" });
  const [figures, scores] = [h("p", { class: "dim small", id: "figures" }), h("div", { class: "row spread" })];
  const [direction, link] = [steering(root), net.simulate()];
  const nameOf = (seat) => table.names[seat] ?? "";
  const teamOf = (seat) => table.document.seats[seat]?.team ?? null;
  const colorOf = (seat) => TEAM_COLORS[teamOf(seat)] ?? COLORS[seat % COLORS.length];
  const hasLeft = (seat) => table.document.seats[seat]?.holder === "nobody" && !table.view.finished;
  let fire = null;
  // Where the mouse is while its button is held.
  let aim = null;
  // The finger that was dragged first, as `{id, x, y}`. Any other finger only shoots.
  let walker = null;

  const place = (event) => {
    const box = canvas.getBoundingClientRect();
    return { x: ((event.clientX - box.x) * WIDTH) / box.width, y: ((event.clientY - box.y) * HEIGHT) / box.height };
  };
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    fire = place(event);
    if (event.pointerType === "mouse") aim = fire;
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse") aim &&= place(event);
    else if (event.buttons && (!walker || walker.id === event.pointerId)) walker = { id: event.pointerId, ...place(event) };
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    if (event.pointerType === "mouse") aim = null;
    if (event.pointerId === walker?.id) walker = null;
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.code !== "Space") return;
    event.preventDefault();
    fire = true;
  });

  function send() {
    const me = Object.values(net.replica.confirmed).find(({ owner }) => owner === net.seat);
    if (!me || table.view.finished) return;
    const towards = (axis) => Math.max(-1, Math.min(1, (walker[axis] - me[axis]) / 60));
    const [dx, dy] = walker ? ["x", "y"].map(towards) : direction();
    if (dx || dy || fire || aim) net.sendInput({ dx, dy, fire: aim ?? fire });
    fire = null;
  }
  every(net.tickSeconds, signal, send);

  const toggle = (label, change) => {
    change(true);
    return h("label", {}, h("input", { type: "checkbox", checked: true, onchange: ({ target }) => change(target.checked) }), label);
  };
  const slider = (label, key, max, unit) => {
    const value = h("span", { class: "tag" }, `0 ${unit}`);
    const oninput = ({ target }) => (value.textContent = `${(link[key] = target.valueAsNumber)} ${unit}`);
    return h("label", {}, label, h("input", { type: "range", min: 0, max, value: 0, oninput }), value);
  };
  const backToField = () => setTimeout(() => canvas.focus({ preventScroll: true })); // once the click has moved the focus
  root.append(scores, canvas,
    table.you === null ? "" : h("p", { class: "dim small" }, "Move with the arrows or WASD, or drag a finger. Click or tap to shoot; Space shoots ahead."),
    h("div", { class: "row small", onpointerup: backToField },
      toggle("Prediction", (on) => (on ? net.predict(step) : (net.prediction = null))),
      toggle("Interpolation", (on) => (net.interpolationTicks = on ? 2 : 0)),
      slider("Delay", "delay", 300, "ms"), slider("Loss", "loss", 50, "%")),
    figures);
  canvas.focus({ preventScroll: true });
  signal.addEventListener("abort", () => Object.assign(net, { transport: link.inner, prediction: null, interpolationTicks: 2 }));

  const killTags = (fighters) => fighters.map(({ owner, kills }) => h("span", { class: "tag" }, `${nameOf(owner)}: ${kills}`));
  const teamScore = (fighters, team) => {
    const members = fighters.filter(({ owner }) => teamOf(owner) === team);
    const total = members.reduce((sum, { kills }) => sum + kills, 0);
    const label = `Team ${team + 1}${teamOf(net.seat) === team ? " (yours)" : ""}: ${total}`;
    return h("div", { class: `row skirmish-team team-${team}` }, h("b", {}, label), killTags(members));
  };

  every(0.25, signal, () => {
    const fighters = Object.values(net.replica.confirmed);
    const me = fighters.find(({ owner }) => owner === net.seat);
    figures.textContent = `Round trip ${Math.round(net.rtt ?? 0)} ms · ${net.prediction?.corrections ?? 0} corrections${me ? ` · at ${Math.round(me.x)}, ${Math.round(me.y)}` : ""}`;
    const { kills: goal, seconds, teams } = table.document.options;
    const left = Math.max(0, Math.ceil(seconds - net.replica.tick * net.tickSeconds));
    const ranked = fighters.sort((one, other) => other.kills - one.kills);
    patch(scores,
      teams ? TEAM_COLORS.map((_, team) => teamScore(ranked, team)) : h("div", { class: "row" }, killTags(ranked)),
      h("b", {}, `First to ${goal} ${goal === 1 ? "kill" : "kills"} · ${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`));
  });

  animate(canvas, signal, (pen, width, height, dt) => {
    net.update();
    pen.scale(width / WIDTH, height / HEIGHT);
    pen.fillStyle = "#1b202b";
    for (let x = 0; x < WIDTH; x += 50) for (let y = (x % 100); y < HEIGHT; y += 100) pen.fillRect(x, y, 50, 50);
    const own = net.prediction?.visual(dt, { rate: 25, snap: 120, fields: ["x", "y"] });
    for (const entity of Object.values(net.entities())) {
      const { x, y, hp, owner, shot } = (entity.owner === net.seat && own) || entity;
      if (hasLeft(owner)) continue;
      pen.fillStyle = pen.strokeStyle = colorOf(owner);
      pen.globalAlpha = hp > 0 ? 1 : 0.25;
      pen.lineWidth = 2;
      pen.beginPath();
      if (shot && net.replica.tick - shot.tick < 6) {
        pen.moveTo(x, y);
        pen.lineTo(shot.x, shot.y);
      }
      if (owner === net.seat) pen.roundRect(x - 21, y - 21, 42, 42, teamOf(owner) === 1 ? 9 : 21);
      pen.stroke();
      pen.beginPath();
      // The teams differ in shape too, for those who cannot tell their colours apart.
      if (teamOf(owner) === 1) pen.roundRect(x - RADIUS + 1, y - RADIUS + 1, 2 * RADIUS - 2, 2 * RADIUS - 2, 5);
      else pen.arc(x, y, RADIUS, 0, 2 * Math.PI);
      pen.rect(x - 20, y - 30, 0.4 * hp, 4);
      pen.fill();
      Object.assign(pen, { font: `${Math.max(14, (11 * WIDTH) / width)}px system-ui`, textAlign: "center", textBaseline: "top" });
      pen.fillText(nameOf(owner), x, y + 24);
    }
  });
}
