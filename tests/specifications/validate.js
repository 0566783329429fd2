// Prints, as JSON, what AsyncAPI's own parser has to say about a file: node validate.js FILE
import { readFileSync } from "node:fs";
import { Parser } from "@asyncapi/parser";

const diagnostics = await new Parser().validate(readFileSync(process.argv[2], "utf8"));
console.log(JSON.stringify(diagnostics.map(({ code, message, path }) => ({ code, message, path: path.join("/") }))));
