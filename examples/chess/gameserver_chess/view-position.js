// Reads a position from its FEN. The server says which moves are legal, so there are no rules here but for check.

export const FILES = "abcdefgh";
const STRAIGHT = [[1, 0], [-1, 0], [0, 1], [0, -1]];
const DIAGONAL = [[1, 1], [1, -1], [-1, 1], [-1, -1]];
const JUMPS = DIAGONAL.flatMap(([x, y]) => [[x, 2 * y], [2 * x, y]]);
const VALUES = { p: 1, n: 3, b: 3, r: 5, q: 9, k: 0 };

/** `pieces` maps a square, such as "e4", to `{color, kind}`. */
export function readPosition(fen) {
  const [placement, mover] = fen.split(" ");
  const pieces = new Map();
  placement.split("/").forEach((row, index) => {
    [...row.replace(/\d/g, (count) => ".".repeat(count))].forEach((letter, file) => {
      const kind = letter.toLowerCase();
      if (letter !== ".") pieces.set(FILES[file] + (8 - index), { color: letter === kind ? "black" : "white", kind });
    });
  });
  return { pieces, mover: mover === "w" ? "white" : "black" };
}

/** The square `[x, y]` away from another, or null beyond the edge. */
export function shifted(square, [x, y]) {
  const [file, rank] = [FILES[FILES.indexOf(square[0]) + x], Number(square[1]) + y];
  return file && rank >= 1 && rank <= 8 ? file + rank : null;
}

/** The square of the king that is in check, or null. */
export function checkedKing({ pieces, mover }) {
  const [king] = [...pieces].find(([, { color, kind }]) => color === mover && kind === "k");
  const isEnemy = (square, kinds) => pieces.has(square) && pieces.get(square).color !== mover && kinds.includes(pieces.get(square).kind);
  const firstTaken = (step) => {
    let square = shifted(king, step);
    while (square && !pieces.has(square)) square = shifted(square, step);
    return square;
  };
  const ahead = mover === "white" ? 1 : -1;
  const isAttacked = STRAIGHT.some((step) => isEnemy(firstTaken(step), "rq"))
    || DIAGONAL.some((step) => isEnemy(firstTaken(step), "bq"))
    || JUMPS.some((step) => isEnemy(shifted(king, step), "n"))
    || [-1, 1].some((side) => isEnemy(shifted(king, [side, ahead]), "p"));
  return isAttacked ? king : null;
}

/** How many pawns' worth of material this colour is ahead. */
export const materialLead = ({ pieces }, own) =>
  [...pieces.values()].reduce((sum, { color, kind }) => sum + (color === own ? VALUES[kind] : -VALUES[kind]), 0);
