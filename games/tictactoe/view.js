import { button, h, patch, svg } from "/static/dom.js";

const MARKS = {
  X: () => svg("path", { class: "x", d: "M3 3l6 6M9 3l-6 6" }),
  O: () => svg("circle", { class: "o", cx: 6, cy: 6, r: 3.3 }),
};

const sides = ({ names }) => h("p", { class: "dim" }, names.map((name, seat) => `${name} plays ${"XO"[seat]}. `));

export default (root, table) => () =>
  patch(root, sides(table), h("div", { class: "tictactoe" }, table.view.board.map((mark, cell) => {
    const action = table.actions.find((legal) => legal.cell === cell);
    const label = `Row ${Math.floor(cell / 3) + 1}, column ${(cell % 3) + 1}: ${mark ?? "empty"}`;
    const attributes = { class: "piece", disabled: !action, "data-key": cell, "aria-label": label };
    return button(svg("svg", { viewBox: "0 0 12 12" }, mark && MARKS[mark]()), () => table.act(action), attributes);
  })));
