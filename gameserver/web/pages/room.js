// A room's page. It draws the room's document: the lobby or the game's view, the result, the seats and the chat.

import { at, currentPath } from "../address.js";
import { focusCanvas } from "../clicks.js";
import { button, every, focus, h, keep, patch, words } from "../dom.js";
import { isInOtherTab, showsRoom } from "../other-tabs.js";
import { connect, follow, isSeated, leave, lookUp, makeWayFor, ownRooms, roomPath } from "../own-rooms.js";
import { seatPoll } from "../seat-poll.js";
import { catalogue, session } from "../session.js";
import { showTable } from "../table.js";
import { plainActionsOf, takesLoadout, viewOf } from "../views.js";
import { pageLinks } from "./game.js";
import { invitation, whyNoSeat } from "./invitation.js";
import { chatPanel } from "./room/chat.js";
import { farewell, isBarred, OUT_ALONE } from "./room/farewell.js";
import { HiddenPlayers } from "./room/hidden-players.js";
import { copyLink, lobbyOf } from "./room/lobby.js";
import { reportPanel } from "./room/report.js";
import { returnWhenReopened, willReopen } from "./room/reopening.js";
import { resultPanel } from "./room/result.js";
import { isArranged, seatList } from "./room/seats.js";
import { turnLine } from "./room/turn.js";

/** Opening an address never takes a seat or gives one up, because the Back button opens addresses too. */
export async function room(page) {
  const code = page.id.replaceAll("%20", "").toUpperCase();
  const connection = await connect();
  let entered = connection.rooms.get(code);
  let gone = null;
  try {
    entered ??= follow(await connection.rejoin(code));
  } catch (refusal) {
    if (refusal.code === "seat_lost") gone = refusal.fields.gone;
    else if (refusal.code === "room_set_aside") return showPaused(page, code);
    else if (refusal.code !== "already_in_room") throw refusal;
  }
  if (!entered && page.kind === "w") {
    entered = await connection.watch(code).then(follow, (refusal) => {
      // The tab is in another realtime room. The invitation asks before that is left.
      if (refusal.code !== "already_in_room") throw refusal;
    });
  }
  if (page.signal.aborted) return entered && stopFollowing(entered);
  if (!entered) return invitation(page, code, gone);
  history.replaceState(null, "", at(roomPath(entered)));
  await showRoom(page, entered, { mayJoin: !isBarred(gone) });
}

/** Nothing tells of a room that is set aside, so the page asks after it with each poll of the seats, while `isPaused`. */
function askAfterPausedRoom(page, code, isPaused) {
  const asking = new AbortController();
  seatPoll.addEventListener("change", async () => {
    if (!isPaused() || !session.client?.connected) return;
    const refusal = await session.client.rejoin(code).then((entered) => void follow(entered), (error) => error);
    if (refusal?.code === "unknown_room") {
      asking.abort();
      showFarewell(page, code, "closed");
    } else if (!refusal || refusal.code === "seat_lost") page.go(currentPath(), { replace: true });
  }, { signal: AbortSignal.any([page.signal, asking.signal]) });
}

function showFarewell({ root, signal, go }, code, gone) {
  if (signal.aborted) return;
  document.title = `Room ${code}`;
  const enterAgain = () => go(currentPath(), { replace: true });
  patch(root, h("h1", {}, "Room ", h("span", { class: "code" }, code)), farewell({ gone }, false, null, enterAgain));
}

function showPaused(page, code) {
  showFarewell(page, code, "set_aside");
  askAfterPausedRoom(page, code, () => true);
}

/** A seat in a match is kept. One in a finished room is not, or a rematch would wait for somebody who has moved on. */
async function stopFollowing(room) {
  const isOver = () => room.document.phase === "finished" && currentPath() !== `/replays/${room.document.match}`;
  const isDone = () => !room.document.gone && !showsRoom(room.code) && (!isSeated(room) || isOver());
  if (!isDone() || (isSeated(room) && (await isInOtherTab(session.token, room.code)))) return;
  if (isDone()) room.leave().catch(() => {});
}

async function showRoom({ root, signal, go }, room, { mayJoin }) {
  signal.addEventListener("abort", () => stopFollowing(room));
  const game = (await catalogue()).get(room.document.game);
  const view = await viewOf(game);
  const links = room.code === game.standing && (await pageLinks(game));
  const lobby = room.document.phase === "lobby" && (await lobbyOf(room, game));
  if (signal.aborted) return;
  document.title = `${game.title} · ${room.code}`;

  const isStanding = room.code === game.standing;
  const hiddenPlayers = new HiddenPlayers(room, signal);
  const chat = chatPanel(room, signal, hiddenPlayers);
  const report = reportPanel(room, hiddenPlayers, signal);
  const turn = h("div");
  let board = null;
  let wasSeated = isSeated(room);
  let isLeaving = false;
  let hadResult = false;
  let isWatchable = false;

  /** A view is mounted anew for each match and seat. Only a standing room's goes on from one run to the next. */
  function mountBoard() {
    const { match, you, gone } = room.document;
    const identity = JSON.stringify([isStanding || match, you]);
    if (gone || match === null || board?.identity === identity) return;
    board?.shown.abort();
    board = { identity, shown: new AbortController(), element: h("section", { class: "panel", id: "table", "aria-label": "The table" }) };
    const hadFocus = root.contains(document.activeElement) && ![chat, report].some((panel) => panel.contains(document.activeElement));
    // The element is in the page before the view is, which may measure it or give it the focus.
    drawPage();
    if (hadFocus) focus(board.element);
    showTable(board.element, view.default, room, game, AbortSignal.any([signal, board.shown.signal]));
  }

  async function quit() {
    isLeaving = true;
    await leave(room.code).finally(() => (isLeaving = false));
    go("/", { replace: true });
  }

  async function takeSeat() {
    await makeWayFor(game, room.code);
    if (room.document.phase === "lobby" || !takesLoadout(game)) {
      await room.send("join");
      history.replaceState(null, "", at(roomPath(room)));
    } else {
      // After the lobby, a loadout can be chosen only on the invitation.
      isLeaving = true;
      await room.leave();
      go(`/r/${room.code}`);
    }
  }

  const enterAgain = () => go(currentPath(), { replace: true });

  async function togglePause() {
    const paused = room.document.paused_by === null;
    await room.send("pause_game", { paused });
    if (!paused) focusCanvas();
  }

  function tools() {
    const { phase, policy, you, paused_by: pausedBy, gone } = room.document;
    if (gone) return null;
    const isPlaying = phase === "playing" && you !== null;
    const hasFreeSeat = !isStanding && !whyNoSeat(room.document, game);
    // Whoever leaves an arranged lobby cannot come back, and in a tournament has lost.
    const isBound = isPlaying || (phase === "lobby" && you !== null && isArranged(room.document));
    const confirmed = (question, work) => () => (!isBound || confirm(question)) && work();
    return h("div", { class: "row", id: "tools" },
      you === null && mayJoin && hasFreeSeat && button("Join", takeSeat, { class: "primary" }),
      isPlaying && hasFreeSeat && button("Copy the link", () => copyLink(room.code)),
      isPlaying && policy.pausable && [null, you].includes(pausedBy) &&
        button(pausedBy === null ? "Pause" : "Resume", togglePause, { "data-key": "pause" }),
      isPlaying && plainActionsOf(game, view).map((event) => button(words(event), confirmed(`${words(event)}?`, () => room.act({ event })))),
      button("Leave", confirmed("Give up your seat?", quit)));
  }

  function drawTurn() {
    patch(turn, turnLine(room));
    turn.hidden = !turn.hasChildNodes();
  }

  function drawPage() {
    const { phase, gone, result } = room.document;
    drawTurn();
    patch(root,
      h("div", { class: "row spread", id: "room-heading" },
        h("div", { class: "row" }, h("h1", {}, game.title), h("span", { class: "code", id: "code" }, room.code),
          !gone && !isSeated(room) && h("span", { class: "tag" }, "watching")),
        links && keep(links), tools()),
      !isLeaving && farewell(room.document, wasSeated, isWatchable && (() => go(`/w/${room.code}`, { replace: true })), enterAgain),
      isStanding && willReopen(room) && h("p", { role: "status" }, "It will open again, and this page then returns to it."),
      h("div", { class: ["room", (isStanding || (gone && !board)) && "standing", result && "finished"], id: "room" },
        h("div", { class: "stack play" }, keep(turn), phase === "lobby" && !gone && lobby(), board && keep(board.element)),
        h("div", { class: "stack side" }, resultPanel(room, game), seatList(room), keep(chat), keep(report))));
  }

  function draw() {
    if (!room.document.gone) wasSeated = isSeated(room);
    mountBoard();
    drawPage();
    // On a phone the result goes above the table, which may be out of sight.
    if (!hadResult && !isStanding) root.querySelector("#result")?.scrollIntoView({ block: "nearest" });
    hadResult = Boolean(room.document.result);
  }

  /** The room may have closed because this player is out of it. */
  async function offerToWatch({ gone }) {
    if (!OUT_ALONE.includes(gone) || isLeaving) return;
    isWatchable = Boolean(await lookUp(room.code).catch(() => null));
    drawPage();
  }

  signal.addEventListener("abort", room.on("change", draw));
  signal.addEventListener("abort", room.on("change", offerToWatch));
  // The match of a lobby that has searched together is a new room.
  ownRooms.addEventListener("seated", ({ detail: found }) => {
    if (room.document.searching || room.document.gone === "matched") go(roomPath(found), { replace: true });
  }, { signal });
  askAfterPausedRoom({ root, signal, go }, room.code, () => room.document.gone === "set_aside");
  if (isStanding) returnWhenReopened({ signal, go }, room);
  every(0.25, signal, drawTurn);
  draw();
}
