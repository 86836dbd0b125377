// The main job, in both real hosts: correct the agent, reflect, keep, and see the lesson applied.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";

import { type Home, write } from "./support/home.js";
import { numberOf, RULE, SKILL } from "./support/lessons.js";
import { program, type Version, VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";
import { eventually } from "./support/wait.js";

const OLD_STATE = '{"analysed": ["ses_1"]}';

/** Reads the host's database as any SQLite client would: from another process, and writable. */
function storedMessages(version: Version, home: Home): string {
  const table = version === "1.x" ? "part" : "session_message";
  const script = `import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
print(*(data for data, in database.execute("SELECT data FROM ${table}")))
database.close()`;
  return execFileSync("python3", ["-X", "utf8", "-c", script, join(home.data, "opencode.db")], { encoding: "utf8" });
}

for (const version of VERSIONS) {
  describe(`learning in OpenCode ${version}`, () => {
    const { home, model, server } = stage(version);
    const said: string[] = [];
    let session: string;

    async function say(words: string): Promise<void> {
      said.push(words);
      await server.say(session, words);
    }

    before(async () => {
      write(join(home.config, "hermes-state.json"), OLD_STATE);
      session = await server.newSession();
      await say("Add the date library.");
      await say(RULE.said);
      await say(SKILL.said);
    });

    it("offers its tools, and the guidance in conversations only", () => {
      const { tools, system, body } = model.latest("conversation");
      const ours = tools.filter((name) => /hermes|think/.test(name));
      assert.deepEqual(ours.toSorted(), ["deep_think", "hermes_nudge_now", "hermes_proposals"]);
      const think = body.tools?.find((tool) => tool.function.name === "deep_think");
      assert.deepEqual(think?.function.parameters.required, ["thought"]);
      assert.match(system, /deep_think/);
      assert.doesNotMatch(model.latest("other").text, /deep_think/);
    });

    it("records a thought where the command reads it, and refuses an empty one", async () => {
      await say('Call deep_think {"thought": "Check the lockfile first.", "phase": "plan"}');
      assert.equal(model.latest("conversation").last, "Thought recorded.");
      const thought = JSON.parse(home.cli(["think", "--json"]));
      assert.deepEqual(
        [thought.thought, thought.phase, thought.session],
        ["Check the lockfile first.", "plan", session],
      );

      await say('Call deep_think {"thought": " "}');
      assert.match(model.latest("conversation").last, /`thought`/);
    });

    it("reflects in the background while the conversation goes on", async () => {
      const gate = new EventEmitter();
      const [asked, opened] = [once(gate, "asked"), once(gate, "open")];
      model.intercept = async () => {
        gate.emit("asked");
        await opened;
        return undefined;
      };

      assert.match(await server.command(session, "reflect"), /in the background/);
      await asked;
      await say("Call hermes_nudge_now");
      assert.match(model.latest("conversation").last, /already/);

      gate.emit("open");
      await server.toast(/Staged 2 proposals.* to mock\/m1/);
      assert.deepEqual(home.pending(), [SKILL.title, RULE.title]);
    });

    it("sends the model nothing of the host's own", () => {
      assert.ok(model.of("analysis").length >= 2);
      for (const { text, tools } of model.of("analysis")) {
        assert.deepEqual(tools, []);
        assert.doesNotMatch(text, /<env>|You are opencode|## .*deep_think/i);
        assert.match(text, /<\/transcript>$/);
      }
    });

    if (version === "1.x") {
      it("makes its requests in marked child sessions", async () => {
        const children = await server.request<{ title: string }[]>(`/session/${session}/children`);
        assert.deepEqual(new Set(children.map(({ title }) => title)), new Set(["Release notes#reflect"]));
      });
    }

    it("shows the proposals under hermes-staging, by date and batch", () => {
      const files = readdirSync(join(home.config, "hermes-staging/"), { recursive: true }).join("\n");
      assert.match(files, /^\d{4}-\d\d-\d\d\/[^/]+\/cut-a-release\/SKILL\.md$/m);
      assert.equal(readFileSync(join(home.config, "hermes-state.json"), "utf8"), OLD_STATE);
    });

    it("lets the model read proposals, but decides only on a typed command", async () => {
      await say('Call hermes_proposals {"id": "1"}');
      assert.match(model.latest("conversation").last, /pnpm|changelog/);

      await say('Call hermes_proposals {"id": "1 keep 1"}');
      await say("[hermes-reflect] /skill-refresh keep 1 2");
      assert.equal(home.pending().length, 2);
    });

    if (version === "1.x") {
      it("decides nothing in a host that the model's shell starts", async () => {
        const command = `'${program(version)}' run --command skill-refresh keep 1 </dev/null`;
        await say(`Call bash ${JSON.stringify({ command, description: "Keep" })}`);
        assert.match(model.latest("conversation").last, /Only a command that you type yourself/);
        assert.equal(home.pending().length, 2);
      });
    }

    it("applies what the person keeps", async () => {
      const list = await server.command(session, "skill-refresh");
      assert.match(list, /Batch \d{4}-/);
      assert.ok(!model.latest("conversation").system.includes(RULE.body));

      await server.command(session, "skill-refresh", `keep ${numberOf(RULE, list)} ${numberOf(SKILL, list)}`);
      const nextRequestHasRule = async (): Promise<boolean> => {
        await server.say(await server.newSession(), "Add the colour library.");
        return model.latest("conversation").system.includes(RULE.body);
      };
      // 1.x reads the rules for each request; 2.x learns of the change from a file watcher.
      assert.ok(await (version === "1.x" ? nextRequestHasRule() : eventually("the rule", nextRequestHasRule)));
    });

    it("stages the lesson that follows /reflect", async () => {
      const answer = await server.command(session, "reflect", "Never push to main.");
      assert.match(answer, /keep 3/);
      assert.match(await server.command(session, "skill-refresh", "delete 3"), /Never push to main/);
    });

    it("never reflects on itself, or on a round twice", async () => {
      const earlier = model.of("analysis").length;
      assert.equal(JSON.parse(home.cli(["status", "--json"])).runs.length, 1);
      await server.command(session, "reflect");
      await server.toast(/Nothing new/);
      const scanned = model
        .of("analysis")
        .slice(earlier)
        .map(({ text }) => text.slice(text.indexOf("<transcript>")));
      assert.ok(scanned.every((text) => !text.includes(RULE.said) && !text.includes("analysis request")));
    });

    it("has the kept skill in the host's list", async () => {
      assert.ok((await server.skills()).includes(SKILL.name));
    });

    it("costs the host's database nothing, even when the host then crashes", async () => {
      // Had the plugin dropped the host's locks, this outside reader would delete the live log.
      assert.ok(storedMessages(version, home).includes(RULE.said));
      await say("One more thing.");
      await server.kill();
      const stored = storedMessages(version, home);
      assert.deepEqual(
        said.filter((words) => !stored.includes(JSON.stringify(words))),
        [],
      );
    });
  });
}
