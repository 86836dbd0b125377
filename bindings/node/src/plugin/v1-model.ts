// Model requests in OpenCode 1.x, which has no way to make one outside a session.

import type { HostModel, Outcome } from "../native.js";
import type { Prompt } from "../types.js";
import type { ModelChoice } from "./reflector.js";
import type { Client, Result } from "./v1-api.js";

export const AGENT_NAME = "hermes-reflect";

/** The host offers no tools to an agent that may use none. */
export const AGENT = {
  mode: "subagent",
  hidden: true,
  description: "Internal to the hermes-reflect plugin. Do not call it.",
  prompt: "Answer the request.",
  permission: { "*": "deny" },
};

interface Request {
  system: string;
  /** The first error that the host reported. For an unknown model only this names the cause. */
  event?: unknown;
}

/** Runs each request in a child session of its own, so that none carries another's history. */
export class ChildSessions {
  readonly #client: Client;
  readonly #running = new Map<string, Request>();

  constructor(client: Client) {
    this.#client = client;
  }

  lend(parent: string, model: ModelChoice): HostModel {
    return {
      name: `${model.providerID}/${model.modelID}`,
      complete: (prompt, signal) => this.#complete(parent, model, prompt, signal),
    };
  }

  /** The whole system prompt, if the session is one of ours. */
  systemPrompt(session: string): string | undefined {
    return this.#running.get(session)?.system;
  }

  noteError(session: string, error: unknown): void {
    const request = this.#running.get(session);
    if (request) request.event ??= error;
  }

  /** The host would summarise a prompt that is too long and answer the summary. The engine splits it instead. */
  async refuseCompaction(session: string): Promise<void> {
    if (!this.#running.has(session)) return;
    this.noteError(session, { name: "ContextOverflowError" });
    await this.#abort(session);
  }

  async #complete(parentID: string, choice: ModelChoice, prompt: Prompt, signal: AbortSignal): Promise<Outcome> {
    const { session } = this.#client;
    const { title } = dataOf(await session.get({ path: { id: parentID } }));
    const metadata = { hermesReflect: true };
    const { id } = dataOf(await session.create({ body: { title: `${title}#reflect`, parentID, metadata } }));
    signal.throwIfAborted();

    const request: Request = { system: prompt.system };
    const abort = (): void => void this.#abort(id);
    this.#running.set(id, request);
    signal.addEventListener("abort", abort);
    try {
      const { variant, ...model } = choice;
      const body = { agent: AGENT_NAME, model, variant, parts: [{ type: "text", text: prompt.user }] };
      const { data, error } = await session.prompt({ path: { id }, body });
      return { session: { data, error, event: request.event } };
    } finally {
      signal.removeEventListener("abort", abort);
      this.#running.delete(id);
    }
  }

  async #abort(id: string): Promise<void> {
    await this.#client.session.abort({ path: { id } }).catch(() => undefined);
  }
}

export function dataOf<T>({ data, error }: Result<T>): T {
  if (data === undefined) throw new Error(`OpenCode refused a request: ${JSON.stringify(error)}`);
  return data;
}
