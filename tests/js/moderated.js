// A client of each protocol reports the other, and is then banned. It prints what they were told.
import { io } from "socket.io-client";
import { Client, Connection } from "../../gameserver/web/client/index.js";

const [url, operator] = process.argv.slice(2);
const clients = [await Client.guest(io, url, "Old"), await Connection.guest(io, url, "New")];
const [old, connection] = clients;
const room = await connection.create("nim");
await old.join(room.code);
await old.report(room.code, "New");
await connection.report(room.code, "Old", "Rude");
const [heard, lost] = [[[], []], []];
for (const [index, client] of clients.entries()) {
  client.on("notice", ({ kind }) => heard[index].push(kind));
  const losing = new Promise((resolve) => client.on("lost", resolve));
  const body = JSON.stringify({ account: index + 1, reason: "Rude" });
  await fetch(`${url}/api/operator/ban`, { method: "POST", body, headers: { Authorization: `Bearer ${operator}` } });
  lost.push((await losing).message);
}
console.log(JSON.stringify({ heard, lost, rooms: [old.code, room.document.gone] }));
for (const client of clients) client.close();
