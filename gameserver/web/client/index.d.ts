export * from "./connection.js";

export type Entity = Record<string, any>;
export type Entities = Record<string, Entity>;
export type Input = Record<string, any> & { seq: number };
export type Step<E = Entity, I = Record<string, any>> = (entity: E, input: I & { seq: number }) => E;
/** Seconds, from any start. */
export type Clock = () => number;

export interface Snapshot {
  tick: number;
  base: number | null;
  seq: number;
  entities: Record<string, Entity | null>;
  unset?: Record<string, string[]>;
  blends?: Record<string, Record<string, "angle" | "none">>;
  revision?: number;
}

/** A snapshot of protocol 2. */
export type CompactSnapshot = [tick: number, age: number, seq: number, moves: string, rest?: object];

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

/** Something that has happened and is not state, such as a roll of the dice. */
export interface GameEvent {
  name: string;
  data: any;
}

/** An entry of a view's `players`, with any fields of the game's own. */
export interface Player extends Record<string, any> {
  name: string;
  is_ai?: true;
  /** In a realtime game and at an open table, where the list closes up over the seats that have left. */
  seat?: number;
  /** From 0, in a match with teams. */
  team?: number;
}

/** The server's keys in the view of a turn game. */
export interface TurnView extends Record<string, any> {
  players?: Player[];
  /** Your own name if you may act. Null if nobody may, or if the others' turns are secret. */
  current_turn?: string | null;
  /** Null if the turn has no deadline. An update with `current_turn` and without this gives a whole `turn_seconds`. */
  remaining_turn_secs?: number | null;
}

/** What the operator has done to you, or tells everybody. */
export interface Notice {
  kind: "banned" | "muted" | "unmuted" | "removed" | "announcement" | "announcement_withdrawn";
  /** All of it in words. */
  text: string;
  reason: string;
  /** In Unix seconds, or null if it has no end. */
  until: number | null;
}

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
  game_event: GameEvent;
  game_ended: { winners: string[]; leaderboard: Record<string, Record<string, number | null>> };
  game_cancelled: void;
  replaced: void;
  notice: Notice;
  restarting: void;
}

/** A refusal of the server, or with the code `offline`, no answer. */
export class Rejected extends Error {
  constructor(code: string, text: string, fields?: Record<string, unknown>);
  code: string;
  /** The values in its text. Only protocol 2 sends them. */
  fields: Record<string, unknown>;
}

export class Client {
  private constructor();
  static guest(io: Connector, url: string, name: string): Promise<Client>;
  static login(io: Connector, url: string, email: string, password: string): Promise<Client>;
  static connect(io: Connector, url: string, token: string): Promise<Client>;
  readonly token: string;
  readonly code: string | null;
  /** Every `game_update` of this match, merged. In a turn game it is a `TurnView`. */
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
  /** Reports a player of a room, which may have just closed, to the operator. */
  report(code: string, name: string, reason?: string): Promise<void>;
  close(): void;
}

export class Netcode<E = Entity, I = Record<string, any>> {
  constructor(transport: Transport, clock: Clock);
  transport: Transport;
  prediction: Prediction<E, I> | null;
  interpolationTicks: number;
  readonly replica: Replica<E>;
  readonly stats: { inputs: number; snapshots: number; fullSnapshots: number; droppedSnapshots: number; lastSendOk: boolean };
  /** Milliseconds, smoothed. */
  readonly rtt: number | null;
  readonly seat: number | null;
  readonly paused: boolean;
  readonly tickSeconds: number;
  begin(seat: number | null, tickSeconds: number): void;
  /** Takes what concerns the stream from a `game_update`. */
  notice(update: object): void;
  predict(step: Step<E, I>, choose?: (entity: E) => boolean): Prediction<E, I>;
  simulate(conditions?: Partial<Conditions> & { seed?: number }): Link;
  sendInput(fields: I & object): number;
  update(): void;
  entities(): Record<string, E>;
}

export class Replica<E = Entity> {
  readonly tick: number | null;
  /** How often the world has changed within that tick, as when somebody leaves during a pause. */
  readonly revision: number;
  readonly seq: number;
  readonly confirmed: Readonly<Record<string, E>>;
  readonly previous: Readonly<Record<string, E>>;
  apply(snapshot: Snapshot | CompactSnapshot): boolean;
  at(moment: number, own?: number | null): Record<string, E>;
}

export class Prediction<E = Entity, I = Record<string, any>> {
  constructor(step: Step<E, I>);
  readonly state: E | null;
  readonly corrections: number;
  readonly error: number;
  readonly visualError: number;
  apply(input: I & { seq: number }): void;
  reconcile(confirmed: E | null, seq: number): void;
  visual(dt: number, options?: { rate?: number; snap?: number; fields?: string[] | null }): E | null;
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
