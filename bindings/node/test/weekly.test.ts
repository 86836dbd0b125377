// The weekly batch, with the engine's clock moved on between starts of the host.

import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, it } from "node:test";

import { write } from "./support/home.js";
import { RULE, SKILL } from "./support/lessons.js";
import { VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";
import { claudeTranscript } from "./support/transcript.js";
import { eventually } from "./support/wait.js";

const DAY_MS = 86_400_000;

for (const version of VERSIONS) {
  describe(`the weekly batch in OpenCode ${version}`, () => {
    const { home, model, server } = stage(version, ({ root, project, env }) => {
      write(join(root, ".claude/projects/project/one.jsonl"), claudeTranscript(project, [SKILL.said]));
      for (const notifier of ["notify-send", "osascript"].map((name) => join(root, "bin", name))) {
        write(notifier, `#!/bin/sh\necho "$@" > '${root}/notice.tmp' && mv '${root}/notice.tmp' '${root}/notice'\n`);
        chmodSync(notifier, 0o755);
      }
      env["PATH"] = join(root, "bin") + delimiter + env["PATH"];
      return {};
    });
    const notice = join(home.root, "notice");

    async function turnAfter(days: number): Promise<void> {
      await server.kill();
      await server.start(home, { HERMES_REFLECT_NOW: new Date(Date.now() + days * DAY_MS).toISOString() });
      await server.say(await server.newSession(), "Good morning.");
    }

    it("does not run on the day of installation", async () => {
      await server.say(await server.newSession(), RULE.said);
      await eventually("the week to start", () => JSON.parse(home.cli(["status", "--json"])).next_batch);
      assert.deepEqual(model.of("analysis"), []);
    });

    it("runs a week later over all of this host's projects, and no other host's", async () => {
      home.enterProject("another");
      await turnAfter(8);
      const report = /Weekly batch: Staged 1 proposal.* tokens/;
      await server.toast(report);
      await eventually("the desktop notice", () => existsSync(notice));
      assert.match(readFileSync(notice, "utf8"), report);
      assert.deepEqual(home.pending(), [RULE.title]);
      assert.ok(model.of("analysis").every(({ text }) => !text.includes(SKILL.said)));
    });

    it("only says that proposals wait once it is switched off", async () => {
      const sent = model.of("analysis").length;
      write(home.settings, "[batch]\nweekly = false\n");
      await turnAfter(16);
      await server.toast(/1 proposal for you to review/);
      assert.equal(model.of("analysis").length, sent);
    });
  });
}
