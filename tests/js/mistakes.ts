// Each line that ends in "wrong" must fail to compile, and no other.
import type { Connection } from "authoritative-gameserver-client";
import type { Game as Chess } from "./types/chess.js";
import type { Game as Kards } from "./types/kards.js";
import type { Game as Shapes, View } from "./types/shapes.js";
import type { Game as Skirmish } from "./types/skirmish.js";
import type { Game as Sparks } from "./types/sparks.js";

declare const connection: Connection;

const chess = await connection.create<Chess>("chess", { pace: "blitz" });
connection.create<Chess>("checkers"); // wrong
connection.create<Chess>("chess", { pace: "slow" }); // wrong
connection.search<Chess>("chess", { minutes: 3 }); // wrong
connection.join<Chess>("K7QF", { deck: "any" }); // wrong
chess.act({ event: "move", uci: "e2e4" });
chess.act({ event: "move", san: "e4" }); // wrong
chess.act({ event: "move" }); // wrong
chess.act({ event: "castle" }); // wrong
chess.document.options.seconds.toFixed();
chess.document.view.fen?.length;
chess.document.view.fen.length; // wrong
if (chess.document.prompt) chess.document.view.fen.length;
if (chess.document.prompt) chess.document.view.board; // wrong
chess.send("set_options", { options: { increment: 2 } });
chess.send("set_options", { options: { increment: "2" } }); // wrong
chess.send("kick"); // wrong
chess.on("game_update", () => {}); // wrong
chess.net.sendInput({}); // wrong

const kards = await connection.join<Kards>("K7QF", { deck: { nation: "usa", cards: {} } });
kards.document.view.hand.length; // wrong

const skirmish = await connection.watch<Skirmish>("K7QF");
skirmish.net.sendInput({ fire: { x: 1, y: 2 } });
skirmish.net.sendInput({ dz: 1 }); // wrong
skirmish.net.entities()[1].mana; // wrong
skirmish.act({ event: "input" }); // wrong

const untyped = await connection.create("any", { anything: 1 });
untyped.act({ event: "any", field: untyped.document.view.anything });

const shapes = await connection.create<Shapes>("shapes", { rules: {} }, { deck: [-1] });
shapes.document.options.rules.rounds.toFixed();
shapes.act({ event: "play", step: [1] });
shapes.act({ event: "play", step: [] }); // wrong
connection.create<Shapes>("shapes", null, { deck: [0] }); // wrong

declare const view: View;
view.game.highScore + view.game["not a name: */"] + view.by_seat[0][0] + view.counts.a + view.totals.cells[0];
view.pair[1] + view.tree.children[0].children[0].value.trim() + view.forest.children[0].value[0].toFixed();
view.game.high_score; // wrong
view.game.shared; // wrong
view.note.length; // wrong
view.totals.title.length; // wrong
view.totals.total.toFixed(); // wrong
view.by_seat.first; // wrong
view.by_suit.spades; // wrong
view.by_suit.hearts.length; // wrong
view.tuples[1][2]; // wrong
view.tree.value.toFixed(); // wrong
view.mode === "slow"; // wrong
view.anything.length; // wrong
view.hidden.numerator; // wrong

const cooled: Sparks["entity"] = { x: 1 };
const nowhere: Sparks["entity"] = { x: null }; // wrong
