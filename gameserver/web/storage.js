// The browser's storage. Under a path we share it with the rest of the site, so there each key starts with that path.

import { basePath } from "./address.js";

export const ownKey = (name) => (basePath ? `${basePath}/${name}` : name);

const within = (storage) => ({
  getItem: (name) => storage.getItem(ownKey(name)),
  setItem: (name, value) => storage.setItem(ownKey(name), value),
  removeItem: (name) => storage.removeItem(ownKey(name)),
});

export const tabStorage = within(sessionStorage);
export const browserStorage = within(localStorage);
