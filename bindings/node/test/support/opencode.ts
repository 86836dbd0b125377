// Drives the real OpenCode 1.x and 2.x, as a server or through `opencode run`.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import type { Home } from "./home.js";
import { eventually } from "./wait.js";

export type Version = "1.x" | "2.x";
export const VERSIONS: Version[] = ["1.x", "2.x"];

const PASSWORD = "test";

export interface Toast {
  message: string;
  variant: string;
}

export function program(version: Version): string {
  const name = `${version === "1.x" ? "opencode" : "@opencode/cli"}-${process.platform}-${process.arch}`;
  // This file runs from build/test/support.
  return fileURLToPath(new URL(`../../../test/hosts/node_modules/${name}/bin/opencode`, import.meta.url));
}

function launch(version: Version, home: Home, args: string[], more: object): ChildProcess {
  const env = { ...home.env, ...more };
  return spawn(program(version), args, { cwd: home.project, env, stdio: ["ignore", "pipe", "pipe"] });
}

/** Runs `opencode run` to its end and returns what it printed. */
export async function run(version: Version, home: Home, args: string[], env: object = {}): Promise<string> {
  const child = launch(version, home, ["run", ...(version === "2.x" ? ["--standalone"] : []), ...args], env);
  const streams = [child.stdout, child.stderr].map((stream) => (stream ? text(stream) : ""));
  const [status] = await once(child, "exit");
  const output = (await Promise.all(streams)).join("");
  if (status !== 0) throw new Error(`opencode run exited with ${status}:\n${output}`);
  return output;
}

export abstract class Server {
  readonly #toasts: Toast[] = [];
  #child: ChildProcess | undefined;
  #address = "";

  static of(version: Version): Server {
    return version === "1.x" ? new ServerV1() : new ServerV2();
  }

  protected abstract readonly version: Version;
  protected abstract readonly eventsPath: string;
  abstract newSession(): Promise<string>;
  /** Sends a message and waits for the turn to end. */
  abstract say(session: string, words: string): Promise<void>;
  /** Types a slash command and returns the output that the person sees. */
  abstract command(session: string, name: string, typed?: string): Promise<string>;
  abstract commands(): Promise<string[]>;
  abstract skills(): Promise<string[]>;

  async start(home: Home, env: object = {}): Promise<void> {
    const args = ["serve", "--hostname", "127.0.0.1", "--port", "0"];
    this.#child = launch(this.version, home, args, { ...env, OPENCODE_PASSWORD: PASSWORD });
    let output = "";
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream?.on("data", (chunk) => (output += chunk));
    this.#address = await eventually("the server to listen", () => {
      if (this.#child?.exitCode !== null) throw new Error(`the server exited:\n${output}`);
      return /(http:\/\/127\.0\.0\.1:\d+)\s/.exec(output)?.[1];
    });
    const { body } = await this.#fetch(this.eventsPath);
    // The stream breaks when the server stops.
    if (body) this.#collectToasts(Readable.fromWeb(body)).catch(() => undefined);
  }

  /** Kills the server, so that nothing is saved by a clean exit. */
  async kill(): Promise<void> {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  /** Waits for a toast that matches, and takes it from those not yet looked at. */
  async toast(pattern: RegExp): Promise<Toast> {
    const take = (): Toast | undefined => {
      const index = this.#toasts.findIndex(({ message }) => pattern.test(message));
      return index < 0 ? undefined : this.#toasts.splice(0, index + 1).at(-1);
    };
    return eventually(`a toast like ${pattern}`, take).catch((cause: unknown) => {
      throw new Error(`no toast like ${pattern} among ${JSON.stringify(this.#toasts)}`, { cause });
    });
  }

  async request<T>(path: string, body?: object): Promise<T> {
    const answer = await (await this.#fetch(path, body)).text();
    return answer ? JSON.parse(answer) : (undefined as T);
  }

  async #fetch(path: string, body?: object): Promise<Response> {
    const headers = { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}`, "content-type": "application/json" };
    const post = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(this.#address + path, { headers, ...post });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response;
  }

  async #collectToasts(input: Readable): Promise<void> {
    for await (const line of createInterface({ input })) {
      if (!line.startsWith("data:")) continue;
      const { type, properties, data } = JSON.parse(line.slice("data:".length));
      if (type === "tui.toast.show" || type === "rpc.opencode-hermes.toast") this.#toasts.push(properties ?? data);
    }
  }
}

class ServerV1 extends Server {
  protected readonly version = "1.x";
  protected readonly eventsPath = "/event";

  async newSession(): Promise<string> {
    return (await this.request<{ id: string }>("/session", {})).id;
  }

  async say(session: string, words: string): Promise<void> {
    await this.request(`/session/${session}/message`, { parts: [{ type: "text", text: words }] });
  }

  async command(session: string, command: string, typed = ""): Promise<string> {
    const path = `/session/${session}`;
    const { info } = await this.request<{ info: { parentID: string } }>(`${path}/command`, {
      command,
      arguments: typed,
    });
    const { parts } = await this.request<{ parts: { text: string }[] }>(`${path}/message/${info.parentID}`);
    return parts[0]?.text ?? "";
  }

  async commands(): Promise<string[]> {
    return (await this.request<{ name: string }[]>("/command")).map(({ name }) => name);
  }

  async skills(): Promise<string[]> {
    // 1.x reads skills once for each project it opens.
    await this.request("/instance/dispose", {});
    return (await this.request<{ name: string }[]>("/skill")).map(({ name }) => name);
  }
}

class ServerV2 extends Server {
  protected readonly version = "2.x";
  protected readonly eventsPath = "/api/event";

  async newSession(): Promise<string> {
    return (await this.request<{ data: { id: string } }>("/api/session", {})).data.id;
  }

  async say(session: string, words: string): Promise<void> {
    await this.request(`/api/session/${session}/prompt`, { text: words });
    await this.request(`/api/experimental/session/${session}/wait`, {});
  }

  async command(session: string, name: string, typed = ""): Promise<string> {
    const path = `/api/session/${session}`;
    const before = (await this.#notes(path)).length;
    await this.request(`${path}/command`, { name, text: typed });
    await this.request(`/api/experimental/session/${session}/wait`, {});
    return (await this.#notes(path)).slice(before).join("\n");
  }

  async commands(): Promise<string[]> {
    return (await this.request<{ data: { name: string }[] }>("/api/command")).data.map(({ name }) => name);
  }

  async skills(): Promise<string[]> {
    return (await this.request<{ data: { name: string }[] }>("/api/skill")).data.map(({ name }) => name);
  }

  /** Notes wait in the inbox until the next turn. */
  async #notes(path: string): Promise<string[]> {
    const { data } = await this.request<{ data: { payload: { description: string } }[] }>(`${path}/inbox`);
    return data.map(({ payload }) => payload.description);
  }
}
