// The part of OpenCode 2.x's plugin interface that we use.

import type { CHANNEL, Toast } from "./toast.js";

type InSession = { sessionID: string };

export interface ModelRef {
  providerID: string;
  id: string;
  variant?: string;
}

interface Command {
  name: string;
  description: string;
  execute(invocation: InSession & { prompt: { text: string } }): Promise<void>;
}

interface Tool {
  name: string;
  description: string;
  input: object;
  options: { codemode: boolean };
  execute(input: unknown, context: InSession & { signal: AbortSignal }): Promise<{ content: string }>;
}

interface SessionHooks {
  prompt: InSession & { prompt: { text: string } };
  context: InSession & { model: ModelRef; system: { type: "text"; text: string }[]; tools: Record<string, unknown> };
}

type ToolCall = InSession & { tool: string; input: unknown };

interface ToolHooks {
  "execute.before": ToolCall;
  "execute.after": ToolCall & {
    /** A call that could not run has none. */
    result?: { content?: string | { type: string; text?: string }[]; metadata?: { exit?: number } };
  };
}

type Transform<Item> = (edit: (editor: { add(item: Item): void }) => void) => Promise<unknown>;

export interface Context {
  location: { directory: string };
  command: { transform: Transform<Command> };
  tool: {
    transform: Transform<Tool>;
    hook<Name extends keyof ToolHooks>(name: Name, run: (event: ToolHooks[Name]) => Promise<void>): Promise<unknown>;
  };
  skill: { reload(): Promise<void> };
  shell: {
    hook(name: "create.before", run: (shell: { env: Record<string, string | undefined> }) => void): Promise<unknown>;
  };
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string; data: InSession }> };
  session: {
    get(request: InSession): Promise<{ parentID?: string; model?: ModelRef }>;
    wait(request: InSession): Promise<void>;
    /** Adds a note: the person sees `description`, and the model later reads `text`. */
    synthetic(request: InSession & { text: string; description: string; resume: boolean }): Promise<unknown>;
    hook<Name extends keyof SessionHooks>(
      name: Name,
      run: (event: SessionHooks[Name]) => Promise<void> | void,
    ): Promise<unknown>;
  };
  experimental: {
    generate: {
      text(request: { prompt: string; model?: ModelRef }, options: { signal: AbortSignal }): Promise<{ text: string }>;
    };
  };
  rpc: {
    register(
      channel: typeof CHANNEL,
      methods: { attach(): Promise<object> },
    ): Promise<{ events: { emit(name: "toast", toast: Toast): Promise<void> } }>;
  };
}

export interface TerminalContext {
  location: object | undefined;
  client: {
    rpc(channel: typeof CHANNEL): {
      attach(input: object, options: { location: object | undefined }): Promise<unknown>;
      events: { on(name: "toast", show: (event: { data: Toast }) => void): () => void };
    };
  };
  ui: { toast: { show(toast: Toast): void } };
}
