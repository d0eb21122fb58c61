// Holds a JSON file to a JSON Schema.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import Ajv from "ajv";

const [schema, document] = argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
const ajv = new Ajv({ unknownFormats: "ignore", logger: false, allErrors: true });
assert.ok(ajv.validate(schema, document), ajv.errorsText());
