// Makes a call into Rust, with what this process has to offer it.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { addon } from "./addon.js";
import { describe, HermesError } from "./error.js";
import type { Calls } from "./generated/calls.js";
import { HostDatabases } from "./sqlite.js";
import type { Prompt } from "./types.js";

/** Longer than OpenCode's own retries of a failing provider, which take over a minute. */
const REQUEST_TIMEOUT_MS = 300_000;

/** What came of a model request, uninterpreted. crates/hermes-app/src/opencode/reply.rs reads it. */
export type Outcome =
  | { reply: object }
  | { session: { data: unknown; error: unknown; event: unknown } }
  | { thrown: { status: number | undefined; message: string } };

export interface HostModel {
  name: string;
  complete(prompt: Prompt, signal: AbortSignal): Promise<Outcome>;
}

export interface Surroundings {
  directory?: string;
  env?: Record<string, string | undefined>;
  model?: HostModel;
  signal?: AbortSignal;
  /** Hears of what was found damaged and mended. */
  warn?: (notice: string) => void;
}

export type Verb = keyof Calls;
export type Arguments<V extends Verb> = Calls[V]["arguments"];
export type Result<V extends Verb> = Calls[V]["result"];

/** Runs a verb on a thread of its own. */
export async function call<V extends Verb>(
  verb: V,
  args: Arguments<V>,
  surroundings: Surroundings,
): Promise<Result<V>> {
  const { model, signal } = surroundings;
  signal?.throwIfAborted();
  const job = new (addon().Job)();
  const cancel = (): void => job.cancel();
  const finished = new AbortController();
  // Inside OpenCode a second copy of SQLite would drop the host's locks and lose its writes.
  const databases = process.versions["bun"] ? new HostDatabases() : undefined;
  signal?.addEventListener("abort", cancel);
  try {
    const answer = await job.run(
      request(verb, args, surroundings),
      model && (async (prompt) => encode(await complete(model, JSON.parse(prompt), finished.signal))),
      databases && ((query) => JSON.stringify(databases.page(JSON.parse(query)))),
    );
    return unwrap(answer, surroundings);
  } finally {
    signal?.removeEventListener("abort", cancel);
    finished.abort();
    databases?.close();
  }
}

/** Runs a quick verb that reads no history. */
export function callSync<V extends Verb>(verb: V, args: Arguments<V>, surroundings: Surroundings): Result<V> {
  return unwrap(addon().callSync(request(verb, args, surroundings)), surroundings);
}

/** Runs the `hermes-reflect` command and returns its exit status. */
export function runCommand(args: string[], signal: AbortSignal): Promise<number> {
  const job = new (addon().Job)();
  signal.addEventListener("abort", () => job.cancel());
  const program = [process.execPath, fileURLToPath(new URL("cli.js", import.meta.url))];
  const folder = resolve(fileURLToPath(import.meta.url), "../..");
  return job.runCommand(args, encode({ ...describeProcess({}), program, package: folder }));
}

/** Makes one request, and stops it when it takes too long or its call is over. */
async function complete(model: HostModel, prompt: Prompt, finished: AbortSignal): Promise<Outcome> {
  const stop = new AbortController();
  const stopped = new Promise<never>((_, reject) => {
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
  });
  const abandon = (): void => stop.abort(finished.reason);
  const timer = setTimeout(() => stop.abort(new Error(`${model.name} timed out`)), REQUEST_TIMEOUT_MS);
  finished.addEventListener("abort", abandon);
  try {
    finished.throwIfAborted();
    return await Promise.race([stopped, model.complete(prompt, stop.signal)]);
  } catch (error) {
    const status: unknown = Object(error).status;
    const message = error instanceof Error ? String(error) : describe(error);
    return { thrown: { status: typeof status === "number" ? status : undefined, message } };
  } finally {
    clearTimeout(timer);
    finished.removeEventListener("abort", abandon);
  }
}

function request(verb: string, args: object, surroundings: Surroundings): string {
  return encode({ verb, arguments: args, process: describeProcess(surroundings), model: surroundings.model?.name });
}

function describeProcess({ env = process.env, directory = process.cwd() }: Surroundings): object {
  return { variables: { ...env }, directory };
}

/** JSON that Rust accepts: half an emoji becomes U+FFFD. */
function encode(value: object): string {
  return JSON.stringify(value, (_, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));
}

function unwrap<T>(answer: string, { warn }: Surroundings): T {
  const {
    value,
    notices = [],
    failure,
  } = JSON.parse(answer) as {
    value: T;
    notices?: string[];
    failure?: { code: string; message: string; hint?: string | null };
  };
  if (failure) throw new HermesError(failure.code, failure.message, failure.hint || undefined);
  for (const notice of notices) warn?.(notice);
  return value;
}
