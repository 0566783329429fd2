// Shows the operator's announcement and the player's mute above every page, until they end or are dismissed.

import { button, h, patch, say } from "./dom.js";
import { call, session, sessionEvents } from "./session.js";
import { tabStorage } from "./storage.js";

const ENDS = { unmuted: "muted", announcement_withdrawn: "announcement" };
// The browser's clock may be ahead of the server's, so a notice stays at least this long.
const SHORTEST_MS = 5000;
const ASK_MS = 30_000;

export function showNotices() {
  const root = h("div", { id: "notices", "aria-live": "polite" });
  document.querySelector(".banners").append(root);
  // By kind, each with the time at which it goes.
  const holding = new Map();

  const identity = ({ text, until }) => JSON.stringify([text, until]);
  const isDismissed = (notice) => tabStorage.getItem(`dismissed-${notice.kind}`) === identity(notice);

  function dismiss(notice) {
    tabStorage.setItem(`dismissed-${notice.kind}`, identity(notice));
    draw();
  }

  const banner = (notice) => h("p", { class: notice.kind, "data-key": notice.kind }, h("bdi", {}, notice.text),
    button("Dismiss", () => dismiss(notice), { class: "slim", "data-key": `dismiss ${notice.kind}` }));

  function draw() {
    patch(root, [...holding.values()].filter((notice) => Date.now() < notice.goesAt && !isDismissed(notice)).map(banner));
  }

  function take(notice) {
    if (Object.values(ENDS).includes(notice.kind)) {
      const goesAt = notice.until === null ? Infinity : Math.max(1000 * notice.until, Date.now() + SHORTEST_MS);
      holding.set(notice.kind, { ...notice, goesAt });
    }
    holding.delete(ENDS[notice.kind]);
    if (notice.kind === "unmuted") {
      tabStorage.removeItem("dismissed-muted");
      say(notice.text);
    }
    draw();
  }

  sessionEvents.addEventListener("notice", ({ detail }) => take(detail));
  // Each new connection is told again of all that still holds.
  sessionEvents.addEventListener("connected", () => {
    holding.clear();
    draw();
  });
  sessionEvents.addEventListener("closed", () => holding.delete("muted") && draw());
  setInterval(() => holding.size > 0 && draw(), 1000);

  /** A visitor who is no player yet has no connection, and so has to ask. */
  async function ask() {
    const answer = !session.token && (await call("/api/notices").catch(() => null));
    if (!answer || session.token) return;
    holding.clear();
    answer.notices.forEach(take);
    draw();
  }
  setInterval(ask, ASK_MS);
  ask();
}
