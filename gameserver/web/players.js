// What the browser remembers of its players.
//
// Each tab has a player of its own, which only that tab changes, so two tabs can play each other. A new tab starts as
// the account that signed in last. Guests are listed for the whole browser, so that they can be taken up again.

import { browserStorage, tabStorage } from "./storage.js";

const MAX_GUESTS = 12;
// A tab that has signed out must not turn into an account from another tab.
const SIGNED_OUT = false;

const read = (storage, key) => JSON.parse(storage.getItem(key));
const write = (storage, key, value) => storage.setItem(key, JSON.stringify(value));

/** The tab's `{token, name, account}`, or null. */
export function ownPlayer() {
  const [own, account] = [read(tabStorage, "player") ?? read(tabStorage, "guest"), lastAccount()];
  if (own === SIGNED_OUT) return null;
  if (!own && account) write(tabStorage, "player", account);
  // Another tab of the same player may have signed up, or changed the name.
  return !own || own.token === account?.token ? account : own;
}

export const isNewTab = () => ownPlayer() === null && read(tabStorage, "player") !== SIGNED_OUT;
export const lastAccount = () => read(browserStorage, "account");

/** The latest first. */
export const knownGuests = () => read(browserStorage, "guests") ?? [];

export function rememberPlayer(player) {
  write(tabStorage, "player", player);
  forgetGuest(player.token);
  if (player.account) write(browserStorage, "account", player);
  else {
    write(browserStorage, "guests", [player, ...knownGuests()].slice(0, MAX_GUESTS));
    browserStorage.setItem("name", player.name);
  }
}

export function forgetGuest(token) {
  write(browserStorage, "guests", knownGuests().filter((guest) => guest.token !== token));
}

/** Forgets the tab's player, and no other. */
export function forgetOwnPlayer() {
  const token = ownPlayer()?.token;
  write(tabStorage, "player", SIGNED_OUT);
  forgetGuest(token);
  if (lastAccount()?.token === token) browserStorage.removeItem("account");
}
