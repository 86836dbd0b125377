// Measures what loading the plugin adds to the start-up of OpenCode 1.x and 2.x.
//
// Usage: node scripts/bench/opencode-startup.mjs [RUNS]
// First run bindings/node/test.sh, which installs the hosts and compiles the harness, and then
// `npm install` in bindings/node for a release build of the addon.
//
// The cost is far below the noise between two starts, so it is timed inside the host, by a wrapper
// around the plugin. It includes loading the addon, which 1.x leaves until the first prompt.
// Start-up is the time from launch until the server has opened a project and listed its commands.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Home, write } from "../../bindings/node/build/test/support/home.js";
import { ScriptedModel } from "../../bindings/node/build/test/support/model.js";
import { Server, VERSIONS } from "../../bindings/node/build/test/support/opencode.js";
import { eventually } from "../../bindings/node/build/test/support/wait.js";

const runs = Number(process.argv[2] ?? 9);
const plugin = new URL("../../bindings/node/dist/plugin/server.js", import.meta.url);

/** @param {string} log the file that gets the milliseconds spent */
const wrapper = (log) => `
  import { writeFileSync } from "node:fs";
  let spent = 0;
  async function timed(work) {
    const started = performance.now();
    const result = await work();
    writeFileSync(${JSON.stringify(log)}, String((spent += performance.now() - started)));
    return result;
  }
  const { default: plugin } = await timed(() => import(${JSON.stringify(plugin)}));
  export default {
    id: plugin.id,
    server: (input) => timed(async () => ({ ...(await plugin.server(input)) })),
    setup: (context) => timed(() => plugin.setup(context)),
  };`;

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const model = new ScriptedModel();
const address = await model.start();
for (const version of VERSIONS) {
  const home = new Home();
  const log = join(home.root, "spent");
  write(join(home.root, "timed/index.js"), wrapper(log));
  write(join(home.root, "timed/package.json"), JSON.stringify({ type: "module", main: "index.js" }));
  home.configure(address, { plugin: [join(home.root, "timed")] });

  const [startUps, loads] = [[], []];
  // The first start creates the database, and is left out.
  for (let run = 0; run <= runs; run++) {
    const server = Server.of(version);
    const started = performance.now();
    try {
      await server.start(home);
      await eventually("the plugin's commands", async () => (await server.commands()).includes("reflect"));
      if (run === 0) continue;
      startUps.push(performance.now() - started);
      loads.push(Number(readFileSync(log, "utf8")));
    } finally {
      await server.kill();
    }
  }
  home.remove();
  const [startUp, load] = [median(startUps), median(loads)];
  const share = ((100 * load) / (startUp - load)).toFixed(1);
  console.log(`OpenCode ${version}: start-up ${startUp.toFixed(0)} ms, plugin ${load.toFixed(1)} ms (${share}%)`);
}
model.stop();
