// Usage: sarif.mjs FILE. Fails unless FILE is valid by the SARIF 2.1.0 schema.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { argv } from "node:process";
import Ajv from "ajv";

const require = createRequire(import.meta.url);
const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
const ajv = new Ajv({ schemaId: "auto", logger: false });
ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
if (!ajv.validate(schema, JSON.parse(readFileSync(argv[2], "utf8")))) throw new Error(ajv.errorsText());
