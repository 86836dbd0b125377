// From `setup` to a lesson that was learned with no command, in both real hosts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";

import { installedPackage } from "./support/home.js";
import { RULE } from "./support/lessons.js";
import { VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";
import { eventually } from "./support/wait.js";

const HOUR_MS = 3_600_000;

for (const version of VERSIONS) {
  describe(`learning the same day in OpenCode ${version}`, () => {
    const { home, model, server } = stage(version, () => ({ plugin: [] }));
    const settings = join(home.config, "opencode.json");
    const due = (): string => readFileSync(join(home.root, ".local/share/hermes-reflect/due.json"), "utf8");

    it("is switched on by setup, with the host's own model", async () => {
      home.cli(["setup", "--yes", "--to", "opencode", "--provider", "own"]);
      assert.deepEqual(JSON.parse(readFileSync(settings, "utf8")).plugin, [installedPackage()]);
      await server.kill();
      await server.start(home);
      const session = await server.newSession();
      await server.say(session, RULE.said);
      await eventually(
        "the session to be noted",
        () => home.cli(["doctor"]).includes("last ran") && due().includes(session),
      );
      assert.deepEqual(model.of("analysis"), []);
    });

    it("learns from a session that was left, and says so", async () => {
      await server.kill();
      await server.start(home, { HERMES_REFLECT_NOW: new Date(Date.now() + HOUR_MS).toISOString() });
      await server.say(await server.newSession(), "Good morning.");
      await server.toast(/1 proposal for you to review/);
      assert.deepEqual(home.pending(), [RULE.title]);
    });

    it("is taken back", () => {
      home.cli(["setup", "--remove", "--yes"]);
      assert.deepEqual(JSON.parse(readFileSync(settings, "utf8")).plugin, []);
    });
  });
}
