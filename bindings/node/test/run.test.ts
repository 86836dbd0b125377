// `opencode run`, which exits with the turn.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import { Home } from "./support/home.js";
import { RULE, SKILL } from "./support/lessons.js";
import { ScriptedModel } from "./support/model.js";
import { run, VERSIONS } from "./support/opencode.js";

for (const version of VERSIONS) {
  describe(`opencode run ${version}`, () => {
    const [home, model] = [new Home(), new ScriptedModel()];
    before(async () => home.configure(await model.start()));
    after(() => {
      model.stop();
      home.remove();
    });

    it("finishes a reflection that a command starts", async () => {
      await run(version, home, RULE.said.split(" "));
      await run(version, home, ["--continue", ...(version === "1.x" ? ["--command", "reflect"] : ["/reflect"])]);
      assert.deepEqual(home.pending(), [RULE.title]);
      assert.match(model.latest("conversation").last, /Staged 1 proposal/);
    });

    it("finishes one that the model starts", async () => {
      await run(version, home, SKILL.said.split(" "));
      await run(version, home, ["--continue", "Call", "hermes_nudge_now"]);
      assert.deepEqual(home.pending(), [SKILL.title, RULE.title]);
    });

    it("stays out of a host that the command provider started", async () => {
      await run(version, home, ["Hello"], { HERMES_REFLECT_ANALYSIS: "1" });
      assert.deepEqual(
        model.latest("conversation").tools.filter((name) => /hermes|think/.test(name)),
        [],
      );
    });
  });
}
