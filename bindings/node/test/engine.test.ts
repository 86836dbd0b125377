// The typed API, the command and the release's packages, under Node.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { afterEach, beforeEach, describe, it } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import type * as Package from "opencode-hermes";

import { Home, installation, installedPackage, write } from "./support/home.js";
import { analyse, RULE, SKILL } from "./support/lessons.js";
import { ScriptedModel } from "./support/model.js";
import { claudeTranscript } from "./support/transcript.js";

const entry = createRequire(join(installation(), "program.js")).resolve("opencode-hermes");
const { Engine, HermesError }: typeof Package = await import(pathToFileURL(entry).href);

let home: Home;
let paths: string[];

beforeEach(() => {
  home = new Home();
  const transcript = join(home.root, "session.jsonl");
  write(transcript, claudeTranscript(home.project, [RULE.said, SKILL.said]));
  paths = [transcript];
});
afterEach(() => home.remove());

const scripted: Package.Provider["complete"] = async ({ system, user }) => ({ text: analyse(`${system}\n${user}`) });

function engineWith(complete: Package.Provider["complete"]): Package.Engine {
  return new Engine({ env: home.env, directory: home.project, provider: { name: "scripted", complete } });
}

describe("Engine", () => {
  it("adds, edits, lists and retires lessons", async () => {
    const engine = engineWith(scripted);
    const add = async (text: string) => (await engine.add(text, { hosts: ["opencode"], approve: true })).id;
    const ids = [await add("Never push to main."), await add("Always sign tags."), await add("Always run mypy.")];
    await engine.edit(ids[0] ?? "", "Never push to release branches.");
    const [lesson] = await engine.lessons({ project: ".", search: "branches" });
    assert.deepEqual([lesson?.id, lesson?.files], [ids[0], [join(home.project, "AGENTS.md")]]);
    assert.deepEqual((await engine.retire(ids.slice(0, 2))).ids, ids.slice(0, 2));
    assert.deepEqual((await engine.retireAll()).ids, ids.slice(2));
    assert.deepEqual([await engine.lessons(), await engine.list({ held: true })], [[], []]);
  });

  it("takes a transcript to an installed rule and back", async () => {
    const engine = engineWith(scripted);
    assert.deepEqual(
      (await engine.rounds(paths)).map(({ user }) => user),
      [RULE.said, SKILL.said],
    );
    const report = await engine.reflect({ paths });
    assert.deepEqual([report.staged.length, report.model.name, report.failures], [2, "scripted", []]);

    const proposals = await engine.list();
    assert.deepEqual(proposals, JSON.parse(home.cli(["list", "--json"])));
    const id = proposals.find(({ kind }) => kind === "principle")?.id ?? "";
    await engine.rate(id, 5);
    const { written } = await engine.approve([id], { hosts: ["opencode"], scope: "user" });
    assert.deepEqual(written, [join(home.config, "AGENTS.md")]);
    assert.ok(readFileSync(join(home.config, "AGENTS.md"), "utf8").includes(RULE.body));
    assert.deepEqual(
      (await engine.impact()).lessons.map((lesson) => lesson.id),
      [id],
    );

    await engine.retire(id);
    await engine.undo();
    const { status, rating } = await engine.show(id);
    assert.deepEqual([status, rating], ["approved", 5]);
    await engine.reject(
      report.staged.filter((other) => other !== id),
      "Too vague.",
    );
    const { pending, approved, rejected } = await engine.status();
    assert.deepEqual([pending, approved, rejected], [0, 1, 1]);
  });

  it("finds history for a batch, and sends nothing in a dry run", async () => {
    write(join(home.root, ".claude/projects/project/one.jsonl"), claudeTranscript(home.project, [RULE.said]));
    const report = await engineWith(() => assert.fail("a request was sent")).batch({ dryRun: true, idleHours: 0 });
    assert.deepEqual([report.failures, report.prompts?.map(({ user }) => user.includes(RULE.said))], [[], [true]]);
  });

  it("rejects with a code and a hint", async () => {
    const engine = engineWith(scripted);
    const error: unknown = await engine.show("ffffffff").catch((thrown: unknown) => thrown);
    assert.ok(error instanceof HermesError);
    assert.equal(error.code, "not_found");
    assert.match(error.hint ?? "", /list/);
    await assert.rejects(engine.rate("half an emoji \ud83d", -1), { code: "usage" });
  });

  it("refuses options that it would otherwise ignore", async () => {
    const engine = engineWith(() => assert.fail("a request was sent"));
    const mistyped: object = { dry_run: true };
    await assert.rejects(engine.reflect({ paths, ...mistyped }), { code: "usage", hint: /dryRun/ });
    await assert.rejects(engine.approve(["abcd"], mistyped), { code: "usage" });
    await assert.rejects(engine.reflect({ paths: [] }), { code: "usage" });
    assert.throws(() => new Engine(mistyped), { code: "usage" });
    assert.throws(() => new Engine({ provider: JSON.parse("{}") }), { code: "usage" });
  });

  it("takes a relative directory", async () => {
    write(join(home.root, ".claude/projects/project/one.jsonl"), claudeTranscript(home.project, [RULE.said]));
    const engine = new Engine({ env: home.env, directory: relative(process.cwd(), home.project) });
    assert.equal((await engine.batch({ project: ".", idleHours: 0 })).sessions, 1);
  });

  it("survives a provider that throws or answers nonsense", async () => {
    const thrown = await engineWith(() => {
      throw Object.assign(new Error("No such key"), { status: 401 });
    }).reflect({ paths });
    assert.match(thrown.failures.join(), /401.*No such key/);
    const nonsense = await engineWith(async () => JSON.parse("null")).reflect({ paths });
    assert.match(nonsense.failures.join(), /needs a `text` string/);
  });

  it("stops a hanging request when asked, and keeps its rounds for later", async () => {
    const stop = new AbortController();
    let request: AbortSignal | undefined;
    const hanging = engineWith((_, signal) => {
      request = signal;
      stop.abort();
      return new Promise(() => {});
    });
    const report = await hanging.reflect({ paths, signal: stop.signal });
    assert.deepEqual([report.interrupted, request?.aborted], [true, true]);
    assert.equal((await engineWith(scripted).reflect({ paths })).staged.length, 2);
  });
});

describe("the hermes-reflect command", () => {
  it("keeps the exit statuses of the native one", () => {
    assert.throws(() => home.cli(["show", "ffffffff"]), { status: 1 });
    assert.throws(() => home.cli(["--no-such-flag"]), { status: 2 });
  });

  it("ends a run in good order on Ctrl-C", async (test) => {
    const model = new ScriptedModel();
    test.after(() => model.stop());
    const options = ["--provider", "openai", "--model", "m1", "--base-url", await model.start()];
    const command = spawn(join(installedPackage(), "dist/cli.js"), ["reflect", ...paths, ...options], {
      env: home.env,
    });
    model.intercept = () => new Promise(() => command.kill("SIGINT"));
    assert.deepEqual(await once(command, "exit"), [130, null]);
  });
});

describe("a release", () => {
  it("finds its addon in the platform's package, and has no scripts", () => {
    const [script, out] = [
      fileURLToPath(new URL("../../scripts/pack-release.mjs", import.meta.url)),
      join(home.root, "out"),
    ];
    const options = { env: home.env, cwd: home.root, encoding: "utf8", stdio: "pipe" } as const;
    execFileSync(process.execPath, [script, join(installedPackage(), "native"), out], options);
    const tarballs = readdirSync(out).map((file) => join(out, file));
    execFileSync("npm", ["install", "--prefix", home.root, "--no-audit", ...tarballs], options);

    const installed = join(home.root, "node_modules/opencode-hermes");
    assert.deepEqual(readdirSync(installed).toSorted(), ["LICENSE", "README.md", "dist", "package.json"]);
    assert.equal(JSON.parse(readFileSync(join(installed, "package.json"), "utf8")).scripts, undefined);
    const output = execFileSync(
      join(home.root, "node_modules/.bin/hermes-reflect"),
      ["reflect", ...paths, "--json"],
      options,
    );
    assert.equal(JSON.parse(output).rounds.total, 2);
  });
});
