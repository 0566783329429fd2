export { Client, Rejected } from "./client.js";
export { Connection } from "./connection.js";
export { Link } from "./link.js";
export { Netcode } from "./netcode.js";
export { Prediction } from "./prediction.js";
export { Replica } from "./replica.js";
