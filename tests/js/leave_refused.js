// Creates a room, and prints what the client knows after a `leave` that is refused and after one that is not.
import { io } from "socket.io-client";
import { Client } from "../../gameserver/web/client/index.js";

const client = await Client.guest(io, process.argv[2], "Ana");
const code = await client.create("nim");
const refusal = await client.leave().catch((error) => error.code);
const keptRoom = client.code === code;
await client.leave();
console.log(JSON.stringify([refusal, keptRoom, client.code]));
client.close();
