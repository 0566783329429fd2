// Steers one carpet by hand: a team's by its token, or a seated player's by the socket.

import { every, say } from "/static/dom.js";
import { isDead, sightOf } from "./view-scene.js";
import { MOVE } from "./view-team.js";

const COMMAND_SECONDS = 0.25;
// The server ends each thrust by itself after this long. So none outlives a page that is closed, hidden or cut off.
const HOLD_MS = 1000;
const TOO_OFTEN = 24;

/** Arrow keys thrust. A target is approached at a speed from which the carpet can stop. */
function thrustFor(carpet, { max_acceleration: most, max_velocity: fastest }, [right, down], target) {
  let [x, y] = [most * right, -most * down];
  if (target) {
    const [dx, dy] = [target.x - carpet.x, target.y - carpet.y];
    const distance = Math.max(1, Math.hypot(dx, dy));
    const speed = Math.min(fastest, Math.sqrt(most * distance), distance) / distance;
    [x, y] = [2 * (dx * speed - carpet.vx), 2 * (dy * speed - carpet.vy)];
  }
  const share = most / Math.max(most, Math.hypot(x, y));
  return { x: x * share, y: y * share };
}

export class Pilot {
  /** Null while nothing is steered, or else `{seat, team}`. `team` is null for the player's own seat. */
  helm = null;
  target = null;
  #net;
  #keys;
  #answer = null;
  #answeredAt = 0;
  #isThrusting = false;
  #isSending = false;

  /** `steered` gives the world and the carpet as they are now. */
  constructor({ net, signal }, keys, steered) {
    this.#net = net;
    this.#keys = keys;
    every(COMMAND_SECONDS, signal, () => this.helm && !this.#isSending && this.#command(steered()));
  }

  takeSeat(seat) {
    this.release();
    this.helm = { seat, team: null };
  }

  /** The first request creates the team's fleet. */
  async takeTeam(team) {
    this.release();
    await this.#move(team, []).finally(() => team.refresh());
    this.helm = { seat: team.seat, team };
  }

  release() {
    this.helm = this.target = this.#answer = null;
    this.#isThrusting = false;
  }

  /** Under limited sight the socket shows a late map or another seat's, so a team flies by the answers to its moves. */
  sight(world) {
    if (!this.#needsAnswers(world)) return null;
    return sightOf(this.#answer, this.helm.seat, Math.min(1, (performance.now() - this.#answeredAt) / 1000));
  }

  #needsAnswers(world) {
    return Boolean(this.helm?.team && this.#answer) && world?.config.rules === "contest";
  }

  async #move(team, transports) {
    this.#answer = await team.call(MOVE, { transports });
    this.#answeredAt = performance.now();
  }

  async #command({ world, carpet }) {
    const keys = this.#keys();
    if (document.hidden || keys.some(Boolean) || (carpet && isDead(carpet))) this.target = null;
    if (document.hidden || !carpet) return;
    const wantsThrust = !isDead(carpet) && (keys.some(Boolean) || this.target !== null);
    const order = { id: carpet.id, acceleration: thrustFor(carpet, world.config, keys, this.target), holdMs: HOLD_MS };
    // A pilot who does nothing sends no order, which would overrule the team's bot.
    const transports = wantsThrust || this.#isThrusting ? [order] : [];
    this.#isThrusting = wantsThrust;
    const { team } = this.helm;
    if (!team) return void (transports.length && this.#net.sendInput({ transports }));
    if (!transports.length && !this.#needsAnswers(world)) return;
    this.#isSending = true;
    await this.#move(team, transports).catch((refusal) => this.#onRefusal(team, refusal));
    this.#isSending = false;
  }

  #onRefusal(team, refusal) {
    // The team's bot shares its limit, so some commands of a pilot may be refused.
    if (refusal.fields.errCode === TOO_OFTEN) return;
    say(refusal.message);
    this.release();
    team.refresh();
  }
}
