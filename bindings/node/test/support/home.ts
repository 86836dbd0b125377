// A temporary home with a project, and an OpenCode config that reaches nothing but loopback.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** The folder in which test.sh installed the packed tarball. */
export function installation(): string {
  const folder = process.env["OPENCODE_HERMES_INSTALLATION"];
  if (!folder) throw new Error("run the tests through bindings/node/test.sh");
  return folder;
}

export function installedPackage(): string {
  return join(installation(), "node_modules/opencode-hermes");
}

export interface Config {
  plugin?: string[];
  command?: object;
}

export class Home {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "opencode-hermes-")));
  /** Where hosts and commands start. */
  project = this.root;
  readonly config = join(this.root, ".config/opencode");
  readonly data = join(this.root, ".local/share/opencode");
  readonly settings = join(this.root, ".config/hermes-reflect/config.toml");
  readonly env: Record<string, string> = {
    HOME: this.root,
    PATH: process.env["PATH"] ?? "",
    // OpenCode would otherwise install its plugin typings into each config folder.
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_FREE_MODELS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  };

  constructor() {
    this.enterProject("project");
  }

  enterProject(name: string): void {
    this.project = join(this.root, name);
    execFileSync("git", ["init", "--quiet", this.project], { env: this.env });
  }

  /** Writes opencode.json, with the installed package as its one plugin. */
  configure(baseURL: string, more: Config = {}): void {
    const limit = { context: 100_000, output: 4_000 };
    const models = { m1: { limit }, m2: { limit, variants: { deep: { reasoningEffort: "high" } } } };
    const config = {
      model: "mock/m1",
      enabled_providers: ["mock"],
      share: "disabled",
      autoupdate: false,
      provider: { mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models } },
      ...more,
      plugin: more.plugin ?? [installedPackage()],
    };
    write(join(this.config, "opencode.json"), JSON.stringify(config));
  }

  /** Runs the package's `hermes-reflect` command and returns what it printed. */
  cli(args: string[], env: object = {}): string {
    const command = join(installation(), "node_modules/.bin/hermes-reflect");
    return execFileSync(command, args, {
      cwd: this.project,
      env: { ...this.env, ...env },
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** The titles of the proposals in the queue, sorted. */
  pending(): string[] {
    return (JSON.parse(this.cli(["list", "--json"])) as { title: string }[]).map(({ title }) => title).toSorted();
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
