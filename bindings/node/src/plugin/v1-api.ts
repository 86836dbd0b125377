// The part of OpenCode 1.x's plugin interface that we use. Its published typings lack some of it.

import type { ModelChoice } from "./reflector.js";
import type { Toast } from "./toast.js";

/** Failures mostly come back in `error`, or inside `data`, instead of being thrown. */
export interface Result<T> {
  data?: T;
  error?: unknown;
}

export interface Session {
  id: string;
  title: string;
  parentID?: string;
}

export interface Part {
  type: string;
  text?: string;
  /** The template of a command that runs as a subtask. */
  prompt?: string;
  /** Sent to the model, but not shown. */
  synthetic?: boolean;
}

type ById = { path: { id: string } };

export interface Client {
  session: {
    get(request: ById): Promise<Result<Session>>;
    create(request: { body: { title: string; parentID: string; metadata: object } }): Promise<Result<Session>>;
    prompt(request: ById & { body: object }): Promise<Result<unknown>>;
    abort(request: ById): Promise<unknown>;
  };
  tui: { showToast(request: { body: Toast }): Promise<unknown> };
}

export interface Input {
  client: Client;
  directory: string;
}

export interface Tool {
  description: string;
  args: Record<string, object>;
  execute(input: unknown, context: { sessionID: string; abort: AbortSignal }): Promise<string>;
}

interface Event {
  type: string;
  properties: { sessionID?: string; error?: unknown; info?: Session };
}

type Hook<In, Out> = (input: In, output: Out) => Promise<void>;

export interface Hooks {
  config?: (config: { command?: Record<string, object>; agent?: Record<string, object> }) => Promise<void>;
  tool?: Record<string, Tool>;
  event?: (input: { event: Event }) => Promise<void>;
  dispose?: () => Promise<void>;
  "tool.definition"?: Hook<{ toolID: string }, { jsonSchema?: object }>;
  "chat.message"?: Hook<{ sessionID: string }, { message: { model: ModelChoice }; parts: Part[] }>;
  "command.execute.before"?: Hook<{ command: string; arguments: string }, { parts: Part[] }>;
  "tool.execute.before"?: Hook<{ tool: string; sessionID: string }, { args: unknown }>;
  "tool.execute.after"?: Hook<
    { tool: string; sessionID: string; args: unknown },
    { output: string; metadata?: { exit?: number } } | undefined
  >;
  "shell.env"?: Hook<object, { env: Record<string, string> }>;
  "experimental.chat.system.transform"?: Hook<{ sessionID?: string }, { system: string[] }>;
  "experimental.session.compacting"?: Hook<{ sessionID: string }, object>;
}
