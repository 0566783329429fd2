// Compiled against the packed client, then run. It prints a line, and waits for the server to be restarted.
import { Connection, type Room } from "authoritative-gameserver-client";
import { io } from "socket.io-client";
import type { Game as Skirmish } from "./types/skirmish.js";
import type { Game as TicTacToe } from "./types/tictactoe.js";

declare const process: { argv: string[] };
const [ana, ben] = [await Connection.guest(io, process.argv[2], "Ana"), await Connection.guest(io, process.argv[2], "Ben")];

const board = await ana.create<TicTacToe>("tictactoe");
const opposite: Room<TicTacToe> = await ben.join(board.code);
await board.send("start_game");

const arena = await ana.create<Skirmish>("skirmish", { kills: 1000 });
await arena.send("add_bot");
await arena.send("start_game");
arena.net.predict((fighter, input) => ({ ...fighter, x: fighter.x + 9 * (input.dx ?? 0) }));

const dropped = new Promise((resolve) => ana.on("disconnect", resolve));
console.log("ready");
await dropped;
await board.act({ event: "mark", cell: 4 });
await opposite.until(({ prompt }) => prompt);

await arena.send("get_room");
await arena.until(() => arena.net.replica.tick !== null);
const seq = arena.net.sendInput({ dx: 1 });
await arena.until(() => arena.net.replica.seq === seq);
const owners: number[] = Object.values(arena.net.entities()).map((fighter) => fighter.owner);
console.log(JSON.stringify({ board: opposite.document.view.board, owners: owners.sort(), kills: arena.document.options.kills }));
for (const connection of [ana, ben]) connection.close();
