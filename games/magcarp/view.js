import { button, every, grid, h, patch, say, steering } from "/static/dom.js";
import { hubPanels, registration, team } from "./view-hub.js";
import { drawMap } from "./view-map.js";

const MOVE = "/play/magcarp/player/move";

export default function mount(root, table) {
  const { net, signal } = table;
  const canvas = h("canvas", { class: "magcarp", tabindex: 0, role: "application", "aria-label": "The arena" });
  const [heading, helm, standings] = [h("div", { class: "row spread" }), h("div", { class: "row" }), h("section", { class: "stack", id: "standings" })];
  const pilot = { carpet: null, target: null, follows: true, keys: steering(canvas) };
  const map = drawMap(canvas, table, pilot);
  let [fleet, sending, coasting, replica] = [[], false, true, net.replica];
  net.interpolationTicks = 1.3;
  signal.addEventListener("abort", () => (net.interpolationTicks = 2));

  // A seated player commands by the socket, and a team that watches by its token.
  async function command(transports) {
    if (table.you !== null) net.sendInput({ transports });
    else fleet = (await team.call(MOVE, { transports })).transports.map(({ id }) => id);
  }

  function thrust(carpet, { max_acceleration: most, max_velocity: fastest }) {
    let [x, y] = pilot.keys().map((axis, index) => most * (index ? -axis : axis));
    if (x || y) pilot.target = null;
    else if (pilot.target) {
      const [dx, dy] = [pilot.target.x - carpet.x, pilot.target.y - carpet.y];
      const distance = Math.max(1, Math.hypot(dx, dy));
      const speed = Math.min(fastest, Math.sqrt(most * distance), distance) / distance;
      [x, y] = [2 * (dx * speed - carpet.vx), 2 * (dy * speed - carpet.vy)];
    }
    const share = most / Math.max(most, Math.hypot(x, y));
    return { x: x * share, y: y * share };
  }

  every(0.25, signal, async () => {
    const { world, [pilot.carpet]: carpet } = net.replica.confirmed;
    if (!carpet || !world || sending || table.view.finished) return;
    const acceleration = thrust(carpet, world.config);
    const idle = !acceleration.x && !acceleration.y;
    if (idle && coasting) return;
    [sending, coasting] = [true, idle];
    await command([{ id: pilot.carpet, acceleration }]).catch((error) => say(error.message));
    sending = false;
  });

  const carpetsOf = (seat) => Object.entries(net.replica.confirmed).filter(([, { kind, owner }]) => kind === "carpet" && owner === seat).map(([id]) => id).sort();

  /** Another world may have another number of carpets, and a team that watches has none there until it steers again. */
  function recount() {
    replica = net.replica;
    if (!pilot.carpet) return;
    fleet = carpetsOf(net.seat ?? replica.confirmed[fleet[0]]?.owner);
    if (!fleet.includes(pilot.carpet)) Object.assign(pilot, { carpet: fleet[0] ?? null, target: null });
    if (!pilot.carpet) map.reset();
    showHelm();
  }

  async function takeHelm() {
    if (table.you === null) await command([]);
    else fleet = carpetsOf(net.seat);
    await steer(fleet[0]);
    map.reset();
    map.zoom(6);
  }

  async function steer(id) {
    const left = !coasting && pilot.carpet;
    Object.assign(pilot, { carpet: id, target: null });
    coasting = true;
    showHelm();
    canvas.focus({ preventScroll: true });
    if (left) await command([{ id: left, acceleration: { x: 0, y: 0 } }]);
  }

  function showHelm() {
    const able = table.you !== null || (table.public && team.token);
    if (!able) pilot.carpet = null;
    patch(helm, button("+", () => map.zoom(1.5), { "aria-label": "Zoom in" }), button("−", () => map.zoom(1 / 1.5), { "aria-label": "Zoom out" }),
      button("Whole map", async () => {
        await steer(null);
        map.reset();
      }),
      able && (pilot.carpet
        ? fleet.map((id, index) => button(`Carpet ${index + 1}`, () => steer(id), { class: id === pilot.carpet && "primary" }))
        : button("Steer a carpet", takeHelm, { class: "primary" })),
      h("span", { class: "dim small" }, pilot.carpet ? "Click where it should fly, or thrust with the arrows." : "Drag or use the arrows to pan; scroll or pinch to zoom."));
  }

  every(0.5, signal, () => {
    const entities = net.replica.confirmed;
    if (!entities.world) return;
    if (replica !== net.replica) recount();
    const left = Math.max(0, Math.round((entities.world.ticks - net.replica.tick) * net.tickSeconds));
    patch(heading, h("b", {}, entities.world.name), h("span", { class: "tag" }, `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`));
    const teams = Object.values(entities).filter(({ kind }) => kind === "team").sort((one, other) => other.gold - one.gold);
    patch(standings, h("h2", { class: "caption" }, "This run"), teams.length
      ? grid(["#", "Team", "Gold"], teams.slice(0, 10).map(({ name, gold }, index) => [index + 1, name, gold].map(String)))
      : h("p", { class: "dim" }, "No team is flying yet."));
  });
  root.append(heading, canvas, helm,
    h("p", { class: "dim small" }, "Red rings attract, dashed blue ones repel, and their cores kill. A carpet's white line is its velocity, the green one its thrust."),
    h("div", { class: "magcarp-panels" }, standings, table.public && [registration(showHelm), hubPanels(signal)]));
  showHelm();
}
