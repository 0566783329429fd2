// magcarp's own pages. The first page links to them, so each is loaded only when it is opened.

import { call } from "/static/session.js";

const page = (title, file) => ({ title, show: async (where) => (await import(file)).default(where) });

export default async function pages() {
  const { contest } = await call("/api/worlds");
  return {
    ...(contest && { contest: page("Contest", "./view-contest.js") }),
    runs: page("Past runs", "./view-runs.js"),
    ...(contest && { organiser: page("Organiser", "./view-organiser.js") }),
  };
}
