// Compiled against the packed client, then run. It prints a line, and waits for the server to be restarted.
import { Client, Rejected, type Entity, type Input, type TurnView } from "authoritative-gameserver-client";
import { io } from "socket.io-client";

declare const process: { argv: string[] };
const url = process.argv[2];
const refused = (error: unknown) => (error instanceof Rejected ? error.code : String(error));
const report: Record<string, unknown> = { badToken: await Client.connect(io, url, "nonsense").catch(refused) };

const [ana, ben] = [await Client.guest(io, url, "Ana"), await Client.guest(io, url, "Ben")];
ben.on("chat", ({ msg }) => (report.chat = msg));
ben.on("game_event", ({ name, data }) => (report[name] = data));
await Promise.all([ana.search("tictactoe"), ben.search("tictactoe")]);
await ben.until(() => ben.code && ben.view.board);
await ana.chat("hello");
report.illegal = await (ben.view.current_turn === "Ben" ? ben : ana).act("mark", 99).catch(refused);

const cat = await Client.guest(io, url, "Cat");
await cat.create("skirmish");
await cat.act("add_bot");
await cat.act("start_game");
cat.net.predict((entity: Entity, input: Input) => ({ ...entity, x: entity.x + 9 * input.dx }));
const walk = async () => {
  await cat.until(() => cat.net.replica.tick !== null && cat.net.rtt !== null);
  const seq = cat.net.sendInput({ dx: 1 });
  await cat.until(() => cat.net.replica.seq === seq);
};
await walk();

const back = Promise.all([ana, ben, cat].map((client) => new Promise((resolve) => client.on("entered", resolve))));
console.log("ready");
await back;
await walk();
await (ben.view.current_turn === "Ben" ? ben : ana).act("mark", 4);
await ben.until(() => ben.view.board[4] !== null);
console.log(JSON.stringify({ ...report, fighters: Object.keys(cat.net.entities()).length }));
for (const client of [ana, ben, cat]) client.close();

// @ts-expect-error the types refuse an event that does not exist
ana.on("nonsense", () => {});
// @ts-expect-error there may be nobody to name
const named: string | undefined = (ben.view as TurnView).current_turn;
