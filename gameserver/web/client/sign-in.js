// Gets a token, and opens a socket with it. Both protocols do that in the same way.

import { rejectedFrom } from "./refusals.js";

async function getToken(url, path, form) {
  const reply = await fetch(url.replace(/\/+$/, "") + path, { method: "POST", body: JSON.stringify(form) });
  const answer = await reply.json();
  if (answer.error) throw rejectedFrom(answer);
  return answer.token;
}

export const guestToken = (url, name) => getToken(url, "/api/guests", { name });
export const jwtToken = (url, jwt) => getToken(url, "/api/login/jwt", { token: jwt });
export const loginToken = (url, email, password) => getToken(url, "/api/login", { email, password });

// Gives the client that `makeClient` builds on the socket, once it is connected. A first attempt is not repeated.
export function openSocket(io, url, auth, makeClient) {
  const options = { auth: { ...auth, returns: true }, forceNew: true, reconnectionDelay: 250, reconnectionDelayMax: 3000 };
  // socket.io-client would take the URL's path for a namespace.
  const [, origin, basePath] = url.match(/^((?:[a-z]*:?\/\/)?[^/]*)(.*?)\/*$/i);
  const socket = io(origin || undefined, { ...options, path: `${basePath}/socket.io/` });
  const client = makeClient(socket);
  return new Promise((resolve, reject) => {
    let connected = false;
    socket.on("connect", () => {
      connected = true;
      resolve(client);
    });
    socket.on("connect_error", (error) => {
      if (connected) return;
      client.close();
      reject(error.data ? rejectedFrom(error.data) : error);
    });
  });
}
