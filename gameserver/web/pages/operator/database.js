// The operator's section for backups, and for the move to PostgreSQL.

import { grid, h, patch } from "../../dom.js";
import { moment } from "./parts.js";

const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString([], { minimumFractionDigits: 1, maximumFractionDigits: 1 })} MB`;

export function database({ root, ask, change }) {
  const panel = (title, ...children) => h("section", { class: "panel stack long-word", "aria-label": title }, h("h2", {}, title), children);

  const backups = ({ folder, backups, backing_up, failure }) => panel("Backups",
    h("p", {}, "Play goes on during a backup. It holds password hashes and hidden cards, so it stays on the server's disk, in ",
      h("b", {}, folder), ". Send it on from there."),
    h("div", { class: "row" }, change("Back up", "now", "database/backup", {}, { asks: false }),
      h("p", { role: "status", class: "dim" }, backing_up && "Backing up…")),
    failure && h("p", { class: "warning" }, `The latest backup failed. ${failure}`),
    backups.length > 0 && grid(["File", "Size", "Made"], backups.map(({ name, bytes, made_at }) => [name, megabytes(bytes), moment(made_at)])));

  const move = ({ copy_command }) => panel("Move to PostgreSQL",
    h("p", {}, "Moves made during the copy would be lost, so it needs the server stopped. Create an empty database, stop the server, and run:"),
    h("pre", {}, copy_command),
    h("p", {}, "Then start the server with the new --database. Players come back to their rooms."));

  const panelsFor = {
    sqlite: (file) => [backups(file), move(file)],
    memory: () => panel("Backups", h("p", { class: "warning" }, "This database is in memory, and ends with the server. Give --database a file to keep it.")),
    postgresql: () => panel("Backups", h("p", {}, "Use PostgreSQL's own tool. The servers may go on running:"),
      h("pre", {}, "(umask 077; pg_dump -Fc -f FILE DATABASE)")),
  };

  return {
    isSteady: true,
    load: () => ask("database"),
    draw: (status) => patch(root, panel("Database", h("p", {}, `${status.url}, in format ${status.format}`)), panelsFor[status.kind](status.file)),
  };
}
