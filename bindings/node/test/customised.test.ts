// A person who has commands and a staging folder of their own, and has switched deep_think off.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";

import { write } from "./support/home.js";
import { RULE } from "./support/lessons.js";
import { VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";

const COMMANDS = {
  reflect: { template: "Call hermes_nudge_now to start background reflection." },
  "skill-refresh": { template: "逐 group 处理 hermes-staging/ 中各待审项。" },
};

for (const version of VERSIONS) {
  describe(`a customised OpenCode ${version}`, () => {
    const { home, model, server } = stage(version, ({ config, settings }) => {
      write(join(config, "hermes-staging/mine.md"), "mine");
      write(settings, "[think]\nenabled = false\n");
      return { command: COMMANDS };
    });
    let session: string;
    const review = (typed: string): Promise<string> => server.command(session, "skill-refresh", typed);

    it("has neither deep_think nor its guidance", async () => {
      session = await server.newSession();
      await server.say(session, RULE.said);
      const { tools, system } = model.latest("conversation");
      assert.ok(tools.includes("hermes_nudge_now") && !tools.includes("deep_think"));
      assert.doesNotMatch(system, /deep_think/);
    });

    it("reflects through their command, and leaves their folder alone", async () => {
      await server.command(session, "reflect");
      await server.toast(/Staged 1 proposal[^]*hermes-staging already exists and is left alone/);
      assert.ok(model.latest("conversation").text.includes(COMMANDS.reflect.template));
      assert.deepEqual(readdirSync(join(home.config, "hermes-staging")), ["mine.md"]);
    });

    it("does not take their template from a subagent for a decision", async () => {
      const prompt = `${COMMANDS["skill-refresh"].template} keep 1`;
      const [tool, agent] = version === "1.x" ? ["task", "subagent_type"] : ["subagent", "agent"];
      await server.say(
        session,
        `Call ${tool} ${JSON.stringify({ description: "Review", prompt, [agent]: "general" })}`,
      );
      assert.ok(model.of("conversation").some(({ last }) => last.endsWith(prompt)));
      assert.deepEqual(home.pending(), [RULE.title]);
    });

    it("rates, deletes, undoes and keeps through their command", async () => {
      await review("");
      assert.ok(model.latest("conversation").last.includes(`[1] ${RULE.title}`));
      await review("rate 1 4");
      await review("delete 1 too narrow");
      assert.deepEqual(home.pending(), []);
      await review("undo");
      await review("keep 1");
      const [{ status, rating }] = JSON.parse(home.cli(["list", "--all", "--json"]));
      assert.deepEqual([status, rating], ["approved", 4]);
    });
  });
}
