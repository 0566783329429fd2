// The turn game of ../games.py on boardgame.io, with its store in memory.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { INVALID_MOVE } = require("boardgame.io/core");
const { Server } = require("boardgame.io/server");

const hands = {
  name: "hands",
  disableUndo: true,
  setup: ({ random }) => ({ hands: Array.from({ length: 4 }, () => random.Die(52, 5)), top: 0, moves: 0 }),
  turn: { minMoves: 1, maxMoves: 1 },
  playerView: ({ G, playerID }) => ({ hand: G.hands[playerID] ?? [], top: G.top, moves: G.moves }),
  moves: {
    play: {
      client: false, // it reads secrets
      move({ G, playerID, random }, slot) {
        if (![0, 1, 2, 3, 4].includes(slot)) return INVALID_MOVE;
        const passed = G.hands.map((hand) => hand[slot]);
        G.top = passed[playerID];
        passed[playerID] = random.Die(52);
        G.hands.forEach((hand, index) => (hand[slot] = passed.at(index - 1)));
        G.moves++;
      },
    },
  },
};

const { appServer } = await Server({ games: [hands], origins: false }).run({ port: { port: 0, host: "127.0.0.1" } });
console.log(`Listening on http://127.0.0.1:${appServer.address().port}`);
