// What the routes know of the run under way and its entities do not: the world's description, and who is ranked.

import { call } from "/static/session.js";
import { poll } from "./view-parts.js";
import { sceneOf } from "./view-scene.js";

export class RunFacts {
  #net;
  #descriptions = new Map();
  // By name, the carpets that each team has lost, or null for one that is banned or disqualified. It is of one run only.
  #losses = { replica: null, byName: new Map() };

  constructor({ net, signal, recording, public: isArena }) {
    this.#net = net;
    if (!recording) poll(1, signal, () => this.#learnDescription());
    if (isArena) poll(4, signal, () => this.#learnLosses());
  }

  descriptionOf(world) {
    return this.#descriptions.get(world.id);
  }

  /** The team with `carpets_lost` and `isExcluded`. */
  complete(team) {
    const lost = this.#losses.replica === this.#net.replica ? this.#losses.byName.get(team.name) : 0;
    return { ...team, carpets_lost: lost ?? 0, isExcluded: lost === null };
  }

  /** A contest's world is listed only once it is played. */
  async #learnDescription() {
    const { world } = this.#net.replica.confirmed;
    if (!world || this.#descriptions.has(world.id)) return;
    const { worlds } = await call("/api/worlds");
    this.#descriptions.set(world.id, worlds.find(({ id }) => id === world.id)?.description);
  }

  async #learnLosses() {
    const { replica } = this.#net;
    // A team that was flying before the question is missing from the answer only if it is excluded.
    const byName = new Map(sceneOf(replica.confirmed).teams.map(({ name }) => [name, null]));
    if (!byName.size) return;
    for (const { name, carpets_lost } of (await call("/api/leaderboard?scope=run")).teams) byName.set(name, carpets_lost);
    this.#losses = { replica, byName };
  }
}
