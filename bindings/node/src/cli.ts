#!/usr/bin/env node
// The `hermes-reflect` command.

import { describe } from "./error.js";
import { runCommand } from "./native.js";

// The first signal lets a run keep what it has finished; the second, with no listener left, kills it.
const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());

try {
  process.exitCode = await runCommand(process.argv.slice(2), interrupt.signal);
} catch (error) {
  console.error(`error: ${describe(error)}`);
  process.exitCode = 1;
}
