// Triggers, in both real hosts.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";

import { VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";

for (const version of VERSIONS) {
  describe(`triggers in OpenCode ${version}`, () => {
    const { home, model, server } = stage(version);
    const [shell, pathKey] = version === "1.x" ? ["bash", "filePath"] : ["shell", "path"];
    const add = (text: string, ...trigger: string[]) =>
      home.cli(["add", text, "--to", "opencode", "--approve", ...trigger]);
    const made = (name: string) => existsSync(join(home.project, name));

    async function resultOf(session: string, tool: string, input: object): Promise<string> {
      await server.say(session, `Call ${tool} ${JSON.stringify(input)}`);
      return model.latest("conversation").last;
    }
    const run = (session: string, command: string) => resultOf(session, shell, { command, description: "Run" });

    it("stops a command, and tells the model why", async () => {
      add("Never create empty files.", "--on-command", "touch", "--block");
      assert.match(await run(await server.newSession(), "cd . && touch empty"), /Never create empty files/);
      assert.ok(!made("empty"));
    });

    it("reminds once, and lets the command run", async () => {
      add("Name folders in the singular.", "--on-command", "mkdir");
      const session = await server.newSession();
      assert.match(await run(session, "mkdir carts"), /in the singular/);
      assert.doesNotMatch(await run(session, "mkdir orders"), /in the singular/);
      assert.ok(made("carts") && made("orders"));
    });

    it("says at a commit what is still owed", async () => {
      add("Check the sum after a change.", "--before-finish", "cksum");
      const session = await server.newSession();
      await resultOf(session, "write", { [pathKey]: join(home.project, "cart.txt"), content: "one" });
      await run(session, "cksum missing.txt");
      assert.match(await run(session, "git commit -m Cart"), /Check the sum.*\n.*failed/);
    });
  });
}
