// Lints each package whose path comes on standard input, and answers with a line of message codes.
// One process serves all the tests, since the linter takes seconds to load.
import { createInterface } from "node:readline";
import { stdin, stdout } from "node:process";
import linter from "addons-linter";

for await (const path of createInterface({ input: stdin })) {
  const config = { _: [path], logLevel: "fatal", output: "none" };
  const { errors, warnings } = await linter.createInstance({ config, runAsBinary: false }).run();
  const messages = [...errors, ...warnings].map(({ code, file }) => `${code} in ${file}`);
  stdout.write(`${JSON.stringify(messages)}\n`);
}
