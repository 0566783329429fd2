// The operator's section that shows how the server is reached, and who may sign in.

import { serverUrl } from "../../address.js";
import { grid, h, patch } from "../../dom.js";

const settingRow = ([label, value, flag]) => [[label, h("div", { class: "dim small" }, flag)], value];

function jwtRows(jwt) {
  if (!jwt) return [["Sign-in by JWT", "Off", "--jwt-issuer"]];
  const ids = jwt.key_ids.map((id) => id ?? "one with no id").join(", ") || "none";
  return [
    ["JWT issuer", jwt.issuer, "--jwt-issuer"],
    ["JWT audience", jwt.audience, "--jwt-audience"],
    jwt.keys_from === "secret" ? ["JWT keys", "A shared secret", "--jwt-secret"] : ["JWT keys", `From the key server: ${ids}`, "--jwt-jwks-url"],
    ["Your sign-in page", jwt.sign_in_url ?? "None", "--sign-in-url"],
  ];
}

function nodePanel(node, isAlone) {
  const title = isAlone ? "Settings" : `Node ${node.name || "with no name"}`;
  return h("section", { class: "panel stack" }, h("h2", {}, title),
    node.jwt?.trouble && h("p", { class: "warning long-word" }, `The key server gives no keys: ${node.jwt.trouble}.`),
    grid(["Setting", "Now"], [
      ["New guests", node.guests ? "Allowed" : "Refused", "--no-guests"],
      ["Sign-up", node.sign_up ? "Allowed" : "Refused", "--no-sign-up"],
      ...jwtRows(node.jwt),
      ["Webhooks", node.webhooks ? "On" : "Off", "--webhook-url"],
      ["Trusted proxies", node.trusted_proxies.join(", ") || "None", "--trusted-proxies"],
      ["Other web origins", node.cors_origins.join(", ") || "localhost and the games' own", "--cors-origins"],
    ].map(settingRow)));
}

function addressPanel({ url, your_address }) {
  return h("section", { class: "panel stack long-word" }, h("h2", {}, "Address"),
    h("p", {}, "You reach the server at ", h("b", {}, serverUrl), "."),
    url !== serverUrl && h("p", { class: "warning" },
      `The server takes its address to be ${url}, and tells that to bots. Let the proxy send Host, X-Forwarded-Proto and X-Forwarded-Prefix.`),
    h("p", {}, "It counts your requests under ", h("b", {}, your_address),
      ". If that is your proxy, all players share one limit: name the proxy in --trusted-proxies."));
}

export function settings({ root, ask }) {
  const differ = (nodes) => new Set(nodes.map(({ name, jwt, ...rest }) => JSON.stringify([rest, jwt?.issuer, jwt?.audience, jwt?.keys_from]))).size > 1;
  return {
    load: () => ask("settings"),
    draw: (shown) => patch(root, addressPanel(shown),
      differ(shown.nodes) && h("p", { class: "warning" }, "The nodes' settings differ, so a player may be let in by one and refused by another."),
      shown.nodes.map((node) => nodePanel(node, shown.nodes.length === 1))),
  };
}
