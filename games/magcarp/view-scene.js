// The entities of one moment, sorted by kind, and what a team sees by its own requests.

// The empty world of a contest's arena between its rounds.
export const BREAK = "_break";

const LISTS = { team: "teams", carpet: "carpets", anomaly: "anomalies", coin: "coins" };

/** Gives `{world, delay, teams, carpets, anomalies, coins}`. `teams` is by seat, and each carpet has its `id`. */
export function sceneOf(entities) {
  const scene = { world: entities.world, delay: entities.delay, teams: [], carpets: [], anomalies: [], coins: [] };
  for (const id in entities) {
    const entity = entities[id];
    if (entity.kind === "team") scene.teams[entity.owner] = entity;
    else scene[LISTS[entity.kind]]?.push(entity.kind === "carpet" ? { ...entity, id } : entity);
  }
  return scene;
}

/** A carpet's id ends with its number, so the order of ids is that of the fleet. */
export const fleetOf = (scene, seat) => scene.carpets.filter(({ owner }) => owner === seat).sort((one, other) => (one.id < other.id ? -1 : 1));

export const isDead = (carpet) => carpet.health <= 0;

/** The part of a scene that the answer to a team's move has, carried on for `age` seconds. It does not say whose the enemies are. */
export function sightOf(answer, seat, age) {
  const moving = ({ x, y, velocity }) => ({ x: x + velocity.x * age, y: y + velocity.y * age, vx: velocity.x, vy: velocity.y });
  const carpet = (each, owner) => {
    const thrust = each.selfAcceleration ?? { x: 0, y: 0 };
    return { ...moving(each), id: each.id, owner, ax: thrust.x, ay: thrust.y, health: each.health, shield_ms: each.shieldLeftMs };
  };
  return {
    delay: undefined,
    carpets: [...answer.transports.map((own) => carpet(own, seat)), ...[...answer.enemies, ...answer.wantedList].map((enemy) => carpet(enemy, null))],
    anomalies: answer.anomalies.map((each) => ({ ...moving(each), core: each.radius, field: each.effectiveRadius, strength: each.strength })),
    coins: answer.bounties,
  };
}
