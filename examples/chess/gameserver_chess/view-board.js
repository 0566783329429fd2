// The board. A move is two clicks, a drag, or the arrow keys and Enter.

import { button, h } from "/static/dom.js";
import { drawPiece, PIECE_NAMES } from "./view-pieces.js";
import { checkedKing, FILES, shifted } from "./view-position.js";

const SQUARES = [8, 7, 6, 5, 4, 3, 2, 1].flatMap((rank) => [...FILES].map((file) => file + rank));
const ARROWS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const DRAG_PIXELS = 6;

/** Returns a function that draws the board. `onChange` is called when it needs drawing again. */
export function makeBoard(table, onChange) {
  let from = null;
  // The moves between which a promotion has still to choose.
  let promotions = [];
  // The one square that Tab stops at.
  let cursor = null;
  let drag = null;
  let shownFen = null;

  const movesFrom = (square) => table.actions.filter(({ uci }) => square && uci?.startsWith(square));
  const movesTo = (square) => movesFrom(from).filter(({ uci }) => uci.slice(2, 4) === square);

  function play(move) {
    [from, promotions] = [null, []];
    onChange();
    return table.act(move);
  }

  function choose(square) {
    const moves = movesTo(square);
    cursor = square;
    if (moves.length === 1) return play(moves[0]);
    promotions = moves;
    if (!moves.length) from = square !== from && movesFrom(square).length ? square : null;
    onChange();
  }

  const dragging = (square) => ({
    onpointerdown(event) {
      if (!event.isPrimary || event.button) return;
      drag = movesFrom(square).length ? { id: event.pointerId, x: event.clientX, y: event.clientY, hasMoved: false } : null;
      if (drag) event.currentTarget.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (drag?.id !== event.pointerId) return;
      const [x, y] = [event.clientX - drag.x, event.clientY - drag.y];
      if (!drag.hasMoved && Math.hypot(x, y) < DRAG_PIXELS) return;
      if (!drag.hasMoved) {
        [drag.hasMoved, from, promotions] = [true, square, []];
        onChange();
      }
      const piece = event.currentTarget.querySelector("svg");
      if (piece) Object.assign(piece.style, { translate: `${x}px ${y}px`, zIndex: 2 });
    },
    onlostpointercapture(event) {
      if (drag?.id !== event.pointerId) return;
      event.currentTarget.querySelector("svg")?.removeAttribute("style");
      drag.id = null;
    },
    onpointerup(event) {
      if (drag?.id !== event.pointerId || !drag.hasMoved) return;
      const target = document.elementFromPoint(event.clientX, event.clientY)?.dataset.square;
      if (movesTo(target).length) choose(target);
    },
  });

  function onKey(event, isFlipped) {
    if (event.key === "Escape") {
      [from, promotions] = [null, []];
      onChange();
    }
    const { square } = event.target.dataset;
    if (!(event.key in ARROWS) || !square) return;
    event.preventDefault();
    cursor = shifted(square, ARROWS[event.key].map((axis) => (isFlipped ? -axis : axis))) ?? square;
    event.currentTarget.querySelector(`[data-square=${cursor}]`).focus();
    onChange();
  }

  return function draw(position, isFlipped) {
    const { fen, last_move: lastMove } = table.view;
    if (fen !== shownFen || !table.actions.length) [from, promotions, shownFen] = [null, [], fen];
    const king = checkedKing(position);

    function drawSquare(square, index) {
      const piece = position.pieces.get(square);
      const isTarget = movesTo(square).length > 0;
      const label = [square, piece && `${piece.color} ${PIECE_NAMES[piece.kind]}`, square === king && "in check", isTarget && "move here"];
      // A drag ends in a click on the square where it began.
      const click = (event) => (event.detail && drag?.hasMoved ? undefined : choose(square));
      return button(piece && drawPiece(piece), click, {
        class: ["square", (index + (index >> 3)) % 2 ? "dark" : "light", isTarget && (piece ? "capture" : "target"),
          movesFrom(square).length > 0 && "movable", square === king && "check", lastMove?.includes(square) && "last"],
        tabindex: square === (cursor ?? (isFlipped ? "e7" : "e2")) ? 0 : -1,
        "aria-label": label.filter(Boolean).join(", "),
        "aria-pressed": String(square === from),
        "data-key": square,
        "data-square": square,
        "data-rank": index % 8 === 0 && square[1],
        "data-file": index >= 56 && square[0],
        ...dragging(square),
      });
    }

    const promotion = (move) => button(drawPiece({ color: position.mover, kind: move.uci[4] }), () => play(move),
      { "aria-label": `Promote to a ${PIECE_NAMES[move.uci[4]]}`, "data-key": move.uci });
    return h("div", { class: "board", role: "group", "aria-label": "The board", onkeydown: (event) => onKey(event, isFlipped) },
      (isFlipped ? SQUARES.toReversed() : SQUARES).map(drawSquare),
      promotions.length > 0 && h("div", { class: "promotion" }, promotions.map(promotion)));
  };
}
