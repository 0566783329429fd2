export type Entity = Record<string, any>;
export type Entities = Record<string, Entity>;
export type Input = Record<string, any> & { seq: number };
export type Step = (entity: Entity, input: Input) => Entity;
/** Seconds, from any start. */
export type Clock = () => number;

export interface Snapshot {
  tick: number;
  base: number | null;
  seq: number;
  entities: Record<string, Entity | null>;
}

/** It may lose, repeat and reorder messages. No method waits. */
export interface Transport {
  send(event: string, data: unknown): boolean;
  poll(): [event: string, data: any][];
  close(): void;
}

/** Times are milliseconds, and chances percent. */
export interface Conditions {
  loss: number;
  delay: number;
  jitter: number;
  reorder: number;
  duplicate: number;
}

/** The `io` of socket.io-client, or anything with its `on`, `emit`, `connect`, `close` and `connected`. */
export type Connector = (url: string, options: any) => unknown;

export interface Events {
  connect: void;
  disconnect: string;
  /** The client has a place in the room of this code, also again after a drop. */
  entered: string;
  /** It could not return to its room. */
  lost: Rejected;
  create_game: { code: string };
  found_game: { code: string };
  stop_searching: void;
  users_waiting: number;
  game_owner: void;
  chat: { msg: string; owner: string };
  start_game: void;
  game_update: Record<string, any>;
  game_ended: { winners: string[]; leaderboard: Record<string, Record<string, number | null>> };
  game_cancelled: void;
  replaced: void;
  restarting: void;
}

/** A refusal of the server, or with the code `offline`, no answer. */
export class Rejected extends Error {
  constructor(code: string, text: string);
  code: string;
}

export class Client {
  private constructor();
  static guest(io: Connector, url: string, name: string): Promise<Client>;
  static login(io: Connector, url: string, email: string, password: string): Promise<Client>;
  static connect(io: Connector, url: string, token: string): Promise<Client>;
  readonly token: string;
  readonly code: string | null;
  /** Every `game_update` of this match, merged. */
  readonly view: Record<string, any>;
  readonly net: Netcode;
  readonly connected: boolean;
  /** Gives a function that removes the listener. */
  on<E extends keyof Events>(event: E, listener: (data: Events[E]) => void): () => void;
  until<T>(condition: () => T): Promise<NonNullable<T>>;
  act(event: string, argument?: unknown): Promise<any>;
  create(game: string, options?: object | null, loadout?: object | null): Promise<string>;
  join(code: string, loadout?: object | null): Promise<void>;
  watch(code: string): Promise<void>;
  search(game: string, options?: object | null, loadout?: object | null): Promise<void>;
  leave(): Promise<void>;
  chat(text: string): Promise<void>;
  close(): void;
}

export class Netcode {
  constructor(transport: Transport, clock: Clock);
  transport: Transport;
  prediction: Prediction | null;
  interpolationTicks: number;
  readonly replica: Replica;
  readonly stats: { inputs: number; snapshots: number; fullSnapshots: number; droppedSnapshots: number; lastSendOk: boolean };
  /** Milliseconds, smoothed. */
  readonly rtt: number | null;
  readonly seat: number | null;
  readonly paused: boolean;
  readonly tickSeconds: number;
  begin(seat: number | null, tickSeconds: number): void;
  /** Takes what concerns the stream from a `game_update`. */
  notice(update: object): void;
  predict(step: Step, choose?: (entity: Entity) => boolean): Prediction;
  simulate(conditions?: Partial<Conditions> & { seed?: number }): Link;
  sendInput(fields: object): number;
  update(): void;
  entities(): Entities;
}

export class Replica {
  readonly tick: number | null;
  readonly seq: number;
  readonly confirmed: Readonly<Entities>;
  readonly previous: Readonly<Entities>;
  apply(snapshot: Snapshot): boolean;
  at(moment: number, own?: number | null): Entities;
}

export class Prediction {
  constructor(step: Step);
  readonly state: Entity | null;
  readonly corrections: number;
  readonly error: number;
  readonly visualError: number;
  apply(input: Input): void;
  reconcile(confirmed: Entity | null, seq: number): void;
  visual(dt: number, options?: { rate?: number; snap?: number; fields?: string[] | null }): Entity | null;
  resetVisual(): void;
  reset(): void;
}

export interface Link extends Conditions, Transport {}
export class Link {
  constructor(inner: Transport, clock: Clock, conditions?: Partial<Conditions> & { seed?: number });
  readonly inner: Transport;
  readonly delayed: number;
  readonly lost: number;
  readonly overflowed: number;
  forget(): void;
}
