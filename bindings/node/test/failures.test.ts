// The ways in which the host's model, a config file or the addon can fail. Each must be told to the
// person, and leave the host running and the rounds for the next try.

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, before, describe, it } from "node:test";

import { installedPackage, write } from "./support/home.js";
import { analyse, RULE } from "./support/lessons.js";
import type { Answer } from "./support/model.js";
import { VERSIONS } from "./support/opencode.js";
import { stage } from "./support/stage.js";

const FAULTS: [string, Answer, RegExp][] = [
  ["a refused key", { status: 401, message: "Incorrect key" }, /401.*Incorrect key.*sign in/],
  ["an outage", { status: 500, message: "Out of order" }, /500.*Out of order.*try again later/],
  ["an overflow", { status: 400, message: "This model's maximum context length is 8 tokens" }, /context window/],
  ["a reply that is cut off", { text: '{"nominations": [{"round": "R1", "sig', finish: "length" }, /cut off|JSON/],
];

for (const version of VERSIONS) {
  describe(`model failures in OpenCode ${version}`, () => {
    const { home, model, server } = stage(version);
    const choice = join(home.config, "hermes.json");
    let session: string;

    async function reflectFails(cause: RegExp): Promise<void> {
      await server.command(session, "reflect");
      assert.equal((await server.toast(cause)).variant, "error");
      assert.deepEqual(home.pending(), []);
    }

    before(async () => {
      session = await server.newSession();
      await server.say(session, RULE.said);
    });

    afterEach(() => {
      model.intercept = undefined;
      rmSync(choice, { force: true });
    });

    for (const [fault, answer, cause] of FAULTS) {
      it(`reports ${fault}`, async () => {
        model.intercept = async () => answer;
        await reflectFails(cause);
      });
    }

    if (version === "1.x") {
      it("reports a request that the host aborts", async () => {
        model.intercept = async ({ text }) => {
          const children = await server.request<{ id: string }[]>(`/session/${session}/children`);
          await Promise.all(children.map(({ id }) => server.request(`/session/${id}/abort`, {})));
          return { text: analyse(text) };
        };
        await reflectFails(/stopped the request/);
      });
    }

    it("names a model that the host does not have", async () => {
      write(choice, JSON.stringify({ reflection_model: { providerID: "mock", modelID: "m9" } }));
      await reflectFails(/Model not found: mock\/m9/);
    });

    it("names a broken hermes.json and sends nothing", async () => {
      const sent = model.of("analysis").length;
      write(choice, '{"reflection_model": {"providerID": "mock"}}');
      await reflectFails(/hermes\.json: missing field `modelID`/);
      assert.equal(model.of("analysis").length, sent);
    });

    it("then finds the lesson, with the model and variant of hermes.json", async () => {
      write(choice, JSON.stringify({ reflection_model: { providerID: "mock", modelID: "m2", variant: "deep" } }));
      await server.command(session, "reflect");
      await server.toast(/Staged 1 proposal/);
      const { body } = model.latest("analysis");
      assert.deepEqual([body.model, body.reasoning_effort], ["m2", "high"]);
    });
  });

  describe(`a missing addon in OpenCode ${version}`, () => {
    const { model, server } = stage(version, (home) => {
      const copy = join(home.root, "opencode-hermes");
      cpSync(installedPackage(), copy, { recursive: true, filter: (path) => !path.endsWith(".node") });
      return { plugin: [copy] };
    });

    it("leaves the conversation working, and is reported unasked and by each command", async () => {
      const session = await server.newSession();
      await server.say(session, "Hello.");
      assert.ok(!model.latest("conversation").tools.includes("deep_think"));
      assert.equal((await server.toast(/cannot load its native addon/)).variant, "error");
      for (const command of ["reflect", "skill-refresh"]) {
        assert.match(await server.command(session, command), /cannot load its native addon.*\nInstall/);
      }
    });
  });
}
