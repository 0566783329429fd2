import type { Connector, GameEvent, Netcode, Notice, Rejected } from "./index.js";

/** What `gameserver types` writes as `Game`. */
export interface GameTypes {
  name: string;
  view: object;
  action: { event: string };
  options: object;
  sentOptions: object;
  loadout: object;
  sentLoadout: object;
  entity: object;
  input: object;
}

/** The types of a room that was given none. */
export interface AnyGame {
  name: string;
  view: Record<string, any>;
  action: { event: string; [field: string]: any };
  options: Record<string, any>;
  sentOptions: object;
  loadout: Record<string, any>;
  sentLoadout: object;
  entity: Record<string, any>;
  input: Record<string, any>;
}

export type Gone =
  | "left" | "idle" | "away" | "kicked" | "removed" | "banned"
  | "too_few" | "forfeit" | "aborted" | "closed" | "expired" | "game_error" | "set_aside" | "matched";

export interface SeatEntry {
  seat: number;
  name: string;
  holder: "player" | "bot" | "nobody";
  away: boolean;
  ready: boolean;
  team: number | null;
  info: Record<string, unknown>;
  place: number | null;
  rewards: Record<string, number | null> | null;
  wants_rematch: boolean;
  covered: boolean;
  timeouts: number;
  gone: Gone | null;
}

export interface PolicyEntry {
  pausable: boolean;
  has_leader: boolean;
  bots: boolean;
  open_table: boolean;
  spectators: boolean;
  teams: number | null;
  max_timeouts: number | null;
}

export interface ResultEntry {
  seat: number;
  place: number;
  rewards: Record<string, number | null>;
  quit: boolean;
  rating_change: number | null;
}

/** A line of the game has no seat and no name. */
export interface ChatLine {
  seat: number | null;
  name: string | null;
  text: string;
}

/** The keys of a document whose types do not depend on its phase. */
export interface DocumentKeys<G extends GameTypes = AnyGame> {
  room: string;
  whole: true;
  game: G["name"];
  options: G["options"];
  public: boolean;
  policy: PolicyEntry;
  match: string | null;
  tick_seconds: number | null;
  seats: SeatEntry[];
  you: number | null;
  loadout: G["loadout"] | null;
  leader: number | null;
  paused_by: number | null;
  searching: boolean;
  chat: ChatLine[];
  to_act: number[];
  now: number;
  running: boolean;
  deadline: number | null;
  actions: G["action"][];
  more_actions: boolean;
  result: ResultEntry[] | null;
}

/** The view is empty in a lobby, and may be once you are gone. It is whole while you have a prompt. */
export type RoomDocument<G extends GameTypes = AnyGame> = DocumentKeys<G> &
  (
    | { phase: "lobby"; gone: null; prompt: null; view: Partial<G["view"]> }
    | { phase: "playing" | "finished"; gone: null; prompt: string | null; view: G["view"] }
    | { phase: "lobby" | "playing" | "finished"; gone: Gone; prompt: null; view: Partial<G["view"]> }
  );

/** The keys that have changed. `unset` lists those that the view has lost. */
export type RoomChange<G extends GameTypes = AnyGame> = Partial<RoomDocument<G>> & { room: string; unset?: string[] };

export interface RoomEvents<G extends GameTypes = AnyGame> {
  change: RoomChange<G>;
  chat: ChatLine;
  game_event: GameEvent;
  input_refused: Rejected;
  gone: Gone;
}

/** The fields and the answer of each event that `send` takes. */
export interface RoomRequests<G extends GameTypes = AnyGame> {
  join: [{ loadout?: G["sentLoadout"] | null; returning?: boolean }, {}];
  add_bot: [{ level?: string | null; loadout?: G["sentLoadout"] | null }, {}];
  ready: [{ ready: boolean }, {}];
  kick: [{ name: string }, {}];
  set_options: [{ options: G["sentOptions"] }, {}];
  set_loadout: [{ loadout: G["sentLoadout"] | null }, {}];
  set_team: [{ team: number | null }, {}];
  start_game: [Record<string, never>, {}];
  pause_game: [{ paused: boolean }, {}];
  /** The match arrives as the connection's `room` event, and the lobby is then gone with `matched`. */
  search_together: [{ searching?: boolean }, {}];
  rematch: [Record<string, never>, {}];
  get_room: [Record<string, never>, RoomDocument<G>];
  get_actions: [Record<string, never>, { actions: G["action"][] }];
}

export interface Room<G extends GameTypes = AnyGame> {
  readonly code: string;
  /** A new object after each change. */
  readonly document: RoomDocument<G>;
  /** It is idle in a turn game. */
  readonly net: Netcode<G["entity"], G["input"]>;
  /** Gives a function that removes the listener. */
  on<E extends keyof RoomEvents>(event: E, listener: (data: RoomEvents<G>[E]) => void): () => void;
  /** Gives the condition's first truthy value. It is rejected if the room ends before that. */
  until<T>(condition: (document: RoomDocument<G>) => T): Promise<Exclude<T, false | 0 | "" | null | undefined>>;
  /** Is sent again until the server answers, and is played at most once. */
  act(action: G["action"]): Promise<void>;
  send<E extends keyof RoomRequests>(
    event: E,
    ...fields: {} extends RoomRequests[E][0] ? [fields?: RoomRequests<G>[E][0]] : [fields: RoomRequests<G>[E][0]]
  ): Promise<RoomRequests<G>[E][1]>;
  chat(text: string): Promise<void>;
  /** Gives up the seat, or stops watching. */
  leave(): Promise<void>;
}

export interface ConnectionEvents {
  /** A room that no call of this connection has given, such as one that an operator has seated you in. */
  room: Room;
  connect: void;
  disconnect: string;
  restarting: void;
  /** Those that come before the first listener wait for it. */
  notice: Notice;
  /** The server no longer takes the token, so the connection has ended. */
  lost: Rejected;
}

export class Connection {
  private constructor();
  static guest(io: Connector, url: string, name: string): Promise<Connection>;
  static login(io: Connector, url: string, email: string, password: string): Promise<Connection>;
  static loginWithJwt(io: Connector, url: string, jwt: string): Promise<Connection>;
  static connect(io: Connector, url: string, token: string): Promise<Connection>;
  readonly token: string;
  readonly connected: boolean;
  /** By code. A room leaves it when it is gone. */
  readonly rooms: ReadonlyMap<string, Room>;
  /** Gives a function that removes the listener. */
  on<E extends keyof ConnectionEvents>(event: E, listener: (data: ConnectionEvents[E]) => void): () => void;
  create<G extends GameTypes = AnyGame>(game: G["name"], options?: G["sentOptions"] | null, loadout?: G["sentLoadout"] | null): Promise<Room<G>>;
  join<G extends GameTypes = AnyGame>(code: string, loadout?: G["sentLoadout"] | null): Promise<Room<G>>;
  /** Returns to a seat that is still held, and takes no new one. */
  rejoin<G extends GameTypes = AnyGame>(code: string): Promise<Room<G>>;
  watch<G extends GameTypes = AnyGame>(code: string): Promise<Room<G>>;
  /** Settles when you are seated. It is rejected with `search_stopped` if the search ends without a match. */
  search<G extends GameTypes = AnyGame>(game: G["name"], options?: G["sentOptions"] | null, loadout?: G["sentLoadout"] | null): Promise<Room<G>>;
  stopSearching(): Promise<void>;
  /** Reports a player of a room, which may have just closed, to the operator. */
  report(code: string, name: string, reason?: string): Promise<void>;
  close(): void;
}
