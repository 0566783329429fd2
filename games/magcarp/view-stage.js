// The map with its controls and the live standings: what is followed, and who steers.

import { animate, button, every, h, keep, patch, steering } from "/static/dom.js";
import { Camera, gap, handlePointers } from "./view-camera.js";
import { RunFacts } from "./view-facts.js";
import { paint } from "./view-map.js";
import { clock, swatch } from "./view-parts.js";
import { Pilot } from "./view-pilot.js";
import { BREAK, fleetOf, isDead, sceneOf } from "./view-scene.js";
import { standingsPanel } from "./view-standings.js";

const FOLLOWING_ZOOM = 6;
// A click this many pixels from a carpet still hits it.
const CLICK_REACH = 22;
const PAN_PIXELS_A_SECOND = 500;

function delayNotice({ seconds, tick }) {
  if (seconds === null) return "The map is hidden until the round is over";
  return tick === null ? `The map appears in a moment: watchers see it ${seconds} s late` : `The map is shown ${seconds} s late`;
}

export class Stage {
  element = h("div", { class: "stack magcarp-frame" });
  #canvas = h("canvas", { class: "magcarp", tabindex: 0, role: "application", "aria-label": "The arena" });
  #camera = new Camera();
  #keys = steering(this.#canvas);
  #standings = standingsPanel((seat) => this.#toggleTeam(seat));
  #table;
  #team;
  #overlay;
  #facts;
  #pilot;
  #replica;
  // A team's name and its carpets' ids outlast a run, which its seat does not.
  #followed = { name: null, carpet: null };
  #isTracking = false;

  /** `team` is null where a token cannot steer. `overlay` is an element to lay over the map. */
  constructor(table, team, overlay) {
    [this.#table, this.#team, this.#overlay, this.#replica] = [table, team, overlay, table.net.replica];
    this.#facts = new RunFacts(table);
    this.#pilot = new Pilot(table, this.#keys, () => {
      const scene = this.#latestScene();
      return { world: scene.world, carpet: this.#focusIn(scene).carpet };
    });
    handlePointers(this.#canvas, this.#camera, { onClick: (point) => this.#click(point), onDrag: () => this.#pilot.helm || this.#follow(null) });
    animate(this.#canvas, table.signal, (...frame) => this.#paint(...frame));
    every(0.5, table.signal, () => this.draw());
  }

  #sceneOf(entities) {
    return { ...sceneOf(entities), ...this.#pilot.sight(entities.world) };
  }

  #latestScene() {
    return this.#sceneOf(this.#table.net.replica.confirmed);
  }

  /** The followed seat, its fleet and the followed carpet. Without a choice that is the first that lives. */
  #focusIn(scene) {
    const followed = this.#followed;
    const seat = this.#pilot.helm?.seat ?? scene.teams.find(({ name }) => name === followed.name)?.owner ?? null;
    const fleet = seat === null ? [] : fleetOf(scene, seat);
    const carpet = fleet.find(({ id }) => id === followed.carpet) ?? fleet.find((each) => !isDead(each)) ?? fleet[0];
    if (carpet) followed.carpet = carpet.id;
    return { seat, fleet, carpet };
  }

  #follow(name, carpet = null) {
    this.#pilot.release();
    this.#followed = { name, carpet };
    this.draw();
  }

  #showWholeMap() {
    this.#follow(null);
    this.#camera.reset();
  }

  #toggleTeam(seat) {
    const scene = this.#latestScene();
    if (seat === this.#focusIn(scene).seat) this.#showWholeMap();
    else this.#follow(scene.teams[seat].name);
    // On a phone the standings are below the map, which may be out of sight.
    this.#canvas.scrollIntoView({ block: "nearest" });
  }

  #click(point) {
    if (this.#pilot.helm) return void (this.#pilot.target = this.#camera.toMap(point));
    const scene = this.#sceneOf(this.#table.net.entities());
    const distance = (carpet) => gap(point, this.#camera.toCanvas(carpet));
    const [nearest] = scene.carpets.filter((carpet) => distance(carpet) <= CLICK_REACH).sort((one, other) => distance(one) - distance(other));
    if (nearest) this.#follow(scene.teams[nearest.owner].name, nearest.id);
  }

  #paint(pen, width, height, dt) {
    const scene = this.#sceneOf(this.#table.net.entities());
    if (!scene.world) return;
    const { seat, carpet } = this.#focusIn(scene);
    this.#camera.fit(scene.world.config, width, height);
    if (carpet && !this.#isTracking) this.#camera.zoom = Math.max(this.#camera.zoom, FOLLOWING_ZOOM);
    this.#isTracking = Boolean(carpet);
    if (carpet) this.#camera.centreOn(carpet);
    else this.#camera.pan(...this.#keys().map((axis) => -PAN_PIXELS_A_SECOND * dt * axis));
    paint(pen, this.#camera, scene, { seat, carpet: carpet?.id, target: this.#pilot.target });
  }

  /** The fleets that this page may steer. A team comes first, since its panel calls it yours. */
  #fleets() {
    const { seat, you, gone, view } = this.#table;
    if (gone || view.finished) return [];
    const team = this.#team?.mayPlay && (seat === null || this.#team.seat !== seat) && this.#team;
    return [
      team && { team, seat: team.seat, name: team.name, take: () => this.#pilot.takeTeam(team) },
      seat !== null && { team: null, seat, name: you, take: () => this.#pilot.takeSeat(seat) },
    ].filter(Boolean);
  }

  /** Each run starts with the whole map, until the team that was followed has come. */
  #noticeNewRun() {
    if (this.#replica === this.#table.net.replica) return;
    this.#replica = this.#table.net.replica;
    this.#pilot.release();
    this.#camera.reset();
    this.#isTracking = false;
  }

  /** The team may have been removed, or exchanged for another. */
  #dropLostHelm() {
    const { helm } = this.#pilot;
    if (helm && !this.#fleets().some(({ team, seat }) => team === helm.team && seat === helm.seat)) this.#showWholeMap();
  }

  #steerButtons() {
    const fleets = this.#fleets();
    const take = (fleet) => async () => {
      await fleet.take();
      this.#followed.name = null;
      this.draw();
      this.#canvas.focus({ preventScroll: true });
    };
    return fleets.map((fleet, index) => this.#pilot.helm?.team !== fleet.team &&
      button(index ? `Steer ${fleet.name}'s fleet` : "Steer a carpet", take(fleet), { class: !index && "primary" }));
  }

  #carpetButton(carpet, index, isChosen) {
    const choose = () => {
      this.#followed.carpet = carpet.id;
      this.#pilot.target = null;
      this.draw();
    };
    const label = `Carpet ${index + 1}`;
    return button(label, choose, {
      class: ["slim", isChosen && "primary", isDead(carpet) && "magcarp-dead"],
      "aria-pressed": String(isChosen),
      "aria-label": isDead(carpet) && `${label}, dead`,
    });
  }

  #focusLine(scene, { seat, fleet, carpet }) {
    if (seat === null) return h("p", { class: "dim small" }, "Click a team or a carpet to follow it. Drag or use the arrows to pan; scroll or pinch to zoom.");
    const { helm } = this.#pilot;
    const fate = scene.world.config.enable_respawn ? "dead: it returns in a moment" : "dead";
    return h("div", { class: "row", id: "following" },
      h("span", {}, swatch(seat), helm ? " Steering " : " Following ", h("bdi", {}, scene.teams[seat]?.name)),
      fleet.map((each, index) => this.#carpetButton(each, index, each === carpet)),
      !carpet && h("span", { class: "tag" }, "no carpet in sight"),
      carpet && isDead(carpet) && h("span", { class: "tag warn" }, fate),
      helm && h("p", { class: "dim small magcarp-hint" }, "Click where it should fly, or thrust with the arrows."));
  }

  draw() {
    this.#noticeNewRun();
    this.#dropLostHelm();
    const { net, seat, document } = this.#table;
    const scene = this.#latestScene();
    const { world, delay } = scene;
    if (!world) return;
    if (world.id === BREAK) return patch(this.element, h("div", { class: "magcarp-break" }, keep(this.#overlay)));
    const focus = this.#focusIn(scene);
    const teams = scene.teams.map((team) => ({ ...this.#facts.complete(team), hasLeft: document?.seats[team.owner]?.holder === "nobody" }));
    this.#standings.draw(teams, [seat, this.#team?.seat], focus.seat);
    patch(this.element,
      h("div", { class: "magcarp-heading" },
        h("p", {}, h("b", {}, world.name), " ", h("span", { class: "dim small" }, this.#facts.descriptionOf(world))),
        h("span", { class: "magcarp-clock", role: "timer" }, `${clock((world.ticks - net.replica.tick) * net.tickSeconds)} left`)),
      h("div", { class: "magcarp-stage" },
        h("div", { class: "stack" },
          h("div", { class: "magcarp-map" }, keep(this.#canvas), delay && h("p", { class: "magcarp-delay", id: "delay" }, delayNotice(delay)), keep(this.#overlay)),
          h("div", { class: "row" },
            button("+", () => this.#camera.zoomBy(1.5), { "aria-label": "Zoom in" }),
            button("−", () => this.#camera.zoomBy(1 / 1.5), { "aria-label": "Zoom out" }),
            button("Whole map", () => this.#showWholeMap()), this.#steerButtons()),
          this.#focusLine(scene, focus)),
        keep(this.#standings.element)),
      h("p", { class: "dim small" },
        "Red rings attract, dashed blue ones repel, and their cores kill. A carpet's white line is its velocity, the green one its thrust. A cross is a dead carpet."));
  }
}
