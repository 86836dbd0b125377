// Calls a verb of the Rust bridge, lending it what this process has.

import { addon } from "./addon.js";
import { describe, HermesError } from "./error.js";
import { HostDatabases } from "./sqlite.js";
import type { Prompt } from "./types.js";

/** Longer than OpenCode's own retries of a failing provider, which take over a minute. */
const REQUEST_TIMEOUT_MS = 300_000;

/** What came of a model request, uninterpreted. crates/hermes-plugin/src/opencode/reply.rs reads it. */
export type Outcome =
  | { reply: object }
  | { session: { data: unknown; error: unknown; event: unknown } }
  | { thrown: { status: number | undefined; message: string } };

export interface LentModel {
  name: string;
  complete(prompt: Prompt, signal: AbortSignal): Promise<Outcome>;
}

export interface Lent {
  directory?: string;
  env?: Record<string, string | undefined>;
  model?: LentModel;
  signal?: AbortSignal;
}

/** Runs a verb on a thread of its own. */
export async function call<T>(verb: string, args: object, lent: Lent): Promise<T> {
  const { model, signal } = lent;
  signal?.throwIfAborted();
  const job = new (addon().Job)();
  const cancel = (): void => job.cancel();
  const finished = new AbortController();
  // Inside OpenCode a second copy of SQLite would drop the host's locks and lose its writes.
  const databases = process.versions["bun"] ? new HostDatabases() : undefined;
  signal?.addEventListener("abort", cancel);
  try {
    const answer = await job.run(
      request(verb, args, lent),
      model && (async (prompt) => encode(await complete(model, JSON.parse(prompt), finished.signal))),
      databases && ((query) => JSON.stringify(databases.page(JSON.parse(query)))),
    );
    return unwrap(answer);
  } finally {
    signal?.removeEventListener("abort", cancel);
    finished.abort();
    databases?.close();
  }
}

/** Runs a quick verb that reads no history. */
export function callSync<T>(verb: string, args: object, lent: Lent): T {
  return unwrap(addon().callSync(request(verb, args, lent)));
}

/** Runs the `hermes-reflect` command and returns its exit status. */
export function runCommand(args: string[], signal: AbortSignal): Promise<number> {
  const job = new (addon().Job)();
  signal.addEventListener("abort", () => job.cancel());
  return job.runCommand(args, encode(surroundings({})));
}

/** Makes one request, and stops it when it takes too long or its call is over. */
async function complete(model: LentModel, prompt: Prompt, finished: AbortSignal): Promise<Outcome> {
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

function request(verb: string, args: object, lent: Lent): string {
  return encode({ verb, arguments: args, surroundings: surroundings(lent), model: lent.model?.name });
}

function surroundings({ env = process.env, directory = process.cwd() }: Lent): object {
  return { variables: { ...env }, directory };
}

/** JSON that Rust accepts: half an emoji becomes U+FFFD. */
function encode(value: object): string {
  return JSON.stringify(value, (_, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));
}

function unwrap<T>(answer: string): T {
  const { value, failure } = JSON.parse(answer) as {
    value: T;
    failure?: { code: string; message: string; hint?: string | null };
  };
  if (failure) throw new HermesError(failure.code, failure.message, failure.hint || undefined);
  return value;
}
