// Runs the steps of the shared test vectors through the JavaScript client, and prints what each gave.
import { readFileSync } from "node:fs";
import { Link, Netcode, Prediction, Replica } from "../../gameserver/web/client/index.js";

const step = (entity, input) => Object.assign(entity, { x: entity.x + input.dx, y: entity.y + input.dy });

function run({ make, with: conditions, steps }) {
  let now = 0;
  const [sent, arrived] = [[], []];
  const wire = { send: (...message) => sent.push(message) > 0, poll: () => (make === "Link" ? sent : arrived).splice(0) };
  const subject = {
    Replica: () => new Replica(),
    Prediction: () => new Prediction(step),
    Link: () => new Link(wire, () => now, conditions),
    Netcode: () => new Netcode(wire, () => now),
  }[make]();
  subject.predict?.(step);
  return steps.flatMap(([name, given]) => {
    if (name === "wait") now += given;
    else if (name === "arrive") arrived.push(given);
    else if (name === "sent") return [[...sent]];
    else {
      const [member, part] = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()).split(".").reverse();
      const owner = part ? subject[part] : subject;
      return [structuredClone((given ? owner[member](...given) : owner[member]) ?? null)];
    }
    return [];
  });
}

const vectors = Object.entries(JSON.parse(readFileSync(new URL("../netcode/vectors.json", import.meta.url))));
console.log(JSON.stringify(Object.fromEntries(vectors.map(([name, vector]) => [name, run(vector)]))));
