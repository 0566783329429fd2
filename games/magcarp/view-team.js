// The visitor's team: its token, which this browser keeps, and what the server says of it.

import { call } from "/static/session.js";
import { browserStorage, tabStorage } from "/static/storage.js";
import { poll } from "./view-parts.js";

export const MOVE = "/play/magcarp/player/move";

const KEY = "magcarp";
const NO_LONGER_VALID = "This token does not work: it has expired or been replaced. Forget it to use another";

/** Each tab keeps its own team, and a new tab starts with the last one. It fires `change`. */
export class Team extends EventTarget {
  token = tabStorage.getItem(KEY) ?? browserStorage.getItem(KEY) ?? "";
  /** The last answer of `/api/teams/me`. */
  details = null;
  /** Why the team cannot play, or null. The token is kept whatever it is, since a ban may end. */
  problem = null;
  #asked = 0;
  #answered = 0;

  constructor(signal) {
    super();
    if (this.token) tabStorage.setItem(KEY, this.token);
    poll(2, signal, () => this.refresh());
  }

  get name() {
    return this.details?.name;
  }

  get seat() {
    return this.details?.seat ?? null;
  }

  get mayPlay() {
    return this.details !== null && this.problem === null;
  }

  call(path, body, token = this.token) {
    return call(path, { body, headers: { "X-Auth-Token": token } });
  }

  isOwn({ team_id: id }) {
    return id === this.details?.team_id;
  }

  /** While the server cannot answer, what it said last stands. */
  async refresh() {
    if (!this.token || this.problem === NO_LONGER_VALID) return;
    const question = ++this.#asked;
    const news = await this.call("/api/teams/me").then(
      (details) => ({ details, problem: details.barred }),
      ({ code, message }) => ["banned", "unauthorized"].includes(code) && { problem: code === "banned" ? message : NO_LONGER_VALID },
    );
    if (!news || question <= this.#answered) return;
    this.#answered = question;
    Object.assign(this, news);
    this.dispatchEvent(new Event("change"));
  }

  async register(choices) {
    const { token } = await call("/api/teams", { body: choices });
    browserStorage.setItem(KEY, token);
    await this.#become(token);
  }

  /** For a team that was registered before the contest. */
  async enterContest() {
    await call("/api/teams", { body: { token: this.token } });
    await this.refresh();
  }

  async adopt(token) {
    await this.call("/api/teams/me", null, token);
    browserStorage.setItem(KEY, token);
    await this.#become(token);
  }

  async forget() {
    if (browserStorage.getItem(KEY) === this.token) browserStorage.removeItem(KEY);
    await this.#become("");
  }

  async #become(token) {
    tabStorage.setItem(KEY, token);
    Object.assign(this, { token, details: null, problem: null });
    // Answers that are still on their way are about the team before.
    this.#answered = this.#asked;
    this.dispatchEvent(new Event("change"));
    await this.refresh();
  }
}
