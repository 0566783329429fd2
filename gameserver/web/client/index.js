export { Client, Rejected } from "./client.js";
export { Link } from "./link.js";
export { Netcode } from "./netcode.js";
export { Prediction } from "./prediction.js";
export { Replica } from "./replica.js";
