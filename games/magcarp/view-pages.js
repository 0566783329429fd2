// magcarp's own pages.

import { call } from "/static/session.js";
import { contestPage } from "./view-contest.js";
import { organiserPage } from "./view-organiser.js";
import { runsPage } from "./view-runs.js";

export default async function pages() {
  const { contest } = await call("/api/worlds");
  return {
    ...(contest && { contest: { title: "Contest", show: contestPage } }),
    runs: { title: "Past runs", show: runsPage },
    ...(contest && { organiser: { title: "Organiser", show: organiserPage } }),
  };
}
