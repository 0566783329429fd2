// The pieces' names and drawings.

import { svg } from "/static/dom.js";

export const PIECE_NAMES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

const BASE = "M10 35h20v-3l-3-2H13l-3 2z";
const OUTLINES = {
  p: "M20 9a4.5 4.5 0 0 0-2.8 8L15 19v2h2.5c0 4-1.5 7-3.5 9h12c-2-2-3.5-5-3.5-9H25v-2l-2.2-2A4.5 4.5 0 0 0 20 9z",
  n: "M13 30c0-5 5-7 7-12-3 2-5 2-7 4-2 1-6-1-5-3l7-9 1-5 4 4c8 0 11 9 7 21z",
  b: "M20 8c-5 4-8 8-7 12 1 3 3 4 3 4l-2 6h12l-2-6s2-1 3-4c1-4-2-8-7-12a2 2 0 1 0-.1 0z",
  r: "M11 7h4v3h3V7h4v3h3V7h4v7l-3 2.5L27 30H13l1-13.5-3-2.5z",
  q: "M13 30L6 11l8 8 1-13 5 12 5-12 1 13 8-8-7 19z",
  k: "M13 30C4 19 9 12 18.5 16v-5H15V8h3.5V4h3v4H25v3h-3.5v5C31 12 36 19 27 30z",
};
const DETAILS = { n: "M16.5 14h.1", b: "M22 14l-3 5M16 24h8", r: "M14 16.5h12", q: "M14 26h12", k: "M20 18v8M14 26h12" };

export const drawPiece = ({ color, kind }) =>
  svg("svg", { viewBox: "0 0 40 40", class: color, "aria-hidden": "true" },
    svg("path", { d: OUTLINES[kind] + BASE }),
    DETAILS[kind] && svg("path", { class: "detail", d: DETAILS[kind] }));
