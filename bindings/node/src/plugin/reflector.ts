// What the plugin does, whichever OpenCode it runs in.

import { describe } from "../error.js";
import type { Answer, ModelChoice, Notice, Setup, ToolSpec } from "../generated/calls.js";
import { type Arguments, call, callSync, type HostModel, type Result, type Verb } from "../native.js";

/** Set in the model's shell, where an OpenCode that the model starts inherits it. */
export const MODEL_SHELL_VARIABLE = "HERMES_REFLECT_MODEL_SHELL";

/** `opencode run` has exited by then, so it never claims a batch that it could not finish. */
const WEEKLY_CHECK_DELAY_MS = 3_000;
const WEEKLY_CHECK_INTERVAL_MS = 3_600_000;
/** How long the host's exit waits for cancelled work to save what it has. */
const SHUTDOWN_PATIENCE_MS = 2_000;

export type { ModelChoice, Notice };

/** What differs between OpenCode 1.x and 2.x. */
export interface Host {
  directory: string;
  /** False where the host exits with the turn, and background work would be lost. */
  outlivesTurn(): boolean;
  /** The session that the person types in: `session` itself, unless it is a subagent's. */
  root(session: string): Promise<string>;
  /** Lends the chosen model, or else the session's own. */
  model(session: string, chosen: ModelChoice | null): Promise<HostModel>;
  /** Tells the person. With `session`, the notice is the result of work that began there. */
  announce(notice: Notice, session?: string): Promise<void>;
}

export interface Tool extends ToolSpec {
  parameters: { properties?: Record<string, object> };
  run(input: unknown, session: string, signal: AbortSignal): Promise<string>;
}

export class Reflector {
  readonly #host: Host;
  readonly #shutdown = new AbortController();
  readonly #work = new Set<Promise<unknown>>();
  readonly #reflecting = new Set<string>();
  readonly #attended = new Set<string>();
  #setup: Setup | undefined;
  #lastWeeklyCheck: number | undefined;
  #nextLearning: NodeJS.Timeout | undefined;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The tools for the model. None of them installs anything. */
  tools(): Tool[] {
    const setup = this.#setupIfUsable();
    if (!setup) return [];
    const tools: Tool[] = [
      { ...setup.reflect_tool, run: (_, session, signal) => this.reflect(session, signal) },
      { ...setup.proposals_tool, run: (input) => this.#call("opencode.proposals", { input }) },
    ];
    if (setup.think_tool) {
      tools.push({ ...setup.think_tool, run: (input, session) => this.#call("opencode.think", { input, session }) });
    }
    return tools;
  }

  /** The `deep_think` tool's name and its section of the system prompt, unless it is off. */
  think(): { name: string; guidance: string } | undefined {
    const setup = this.#setupIfUsable();
    return setup?.think_tool ? { name: setup.think_tool.name, guidance: setup.think_guidance } : undefined;
  }

  /** Tells the model what to do with a command's output. */
  relayInstruction(): string {
    return this.#setupIfUsable()?.relay ?? "";
  }

  /** Starts reflecting and says so, or gives the result where it must not run in the background. */
  async reflect(asker: string, signal?: AbortSignal): Promise<string> {
    try {
      const texts = this.#requireSetup();
      const session = await this.#host.root(asker);
      if (this.#reflecting.has(session)) return texts.busy;
      if (!this.#host.outlivesTurn()) {
        const notice = await this.#track(this.#analyse(session, signal));
        await this.#announce(notice);
        return notice.text;
      }
      void this.#track(this.#analyse(session)).then((notice) => this.#announce(notice, session));
      return texts.started;
    } catch (error) {
      await this.#announce(failure(error));
      return describe(error);
    }
  }

  /** Runs `/skill-refresh`. Only text that the person typed may come here. */
  async review(typed: string): Promise<string> {
    const mayDecide = !process.env[MODEL_SHELL_VARIABLE];
    return this.#call("opencode.review", { typed, may_decide: mayDecide }).catch(describe);
  }

  /** Runs `/reflect TEXT`. */
  addLesson(typed: string): Promise<string> {
    return this.review(`add ${typed}`);
  }

  /** After a turn the person is present and their model is known: the time for the weekly batch. */
  turnEnded(session: string): void {
    void this.#track(this.#noteIdle(session)).catch(() => undefined);
    const last = this.#lastWeeklyCheck;
    if (last !== undefined && Date.now() - last < WEEKLY_CHECK_INTERVAL_MS) return;
    this.#lastWeeklyCheck = Date.now();
    const check = (): void => {
      if (!this.#shutdown.signal.aborted) void this.#track(this.#checkWeekly(session));
    };
    setTimeout(check, WEEKLY_CHECK_DELAY_MS).unref();
  }

  /** Why a call must not run. The host takes any exception for a refusal, so this never throws. */
  async refusal(session: string, tool: string, input: unknown): Promise<string | undefined> {
    const event = { tool_name: tool, tool_input: input };
    return (await this.#tell("tool.execute.before", session, event).catch(() => undefined))?.refusal ?? undefined;
  }

  /** What to add to a call's result. */
  async reminder(session: string, tool: string, input: unknown, result: object): Promise<string | undefined> {
    const event = { tool_name: tool, tool_input: input, tool_response: result };
    return (await this.#tell("tool.execute.after", session, event).catch(() => undefined))?.for_model ?? undefined;
  }

  /** Says what is new, once a terminal is there to show it. */
  greet(): void {
    const tell = async (): Promise<void> => {
      const news = await this.#call("opencode.waiting", {});
      if (news) await this.#announce(news);
    };
    setTimeout(() => void tell().catch(() => undefined), WEEKLY_CHECK_DELAY_MS).unref();
  }

  async dispose(): Promise<void> {
    for (const session of this.#attended) void this.#tell("dispose", session).catch(() => undefined);
    this.#shutdown.abort();
    const patience = new Promise((resolve) => setTimeout(resolve, SHUTDOWN_PATIENCE_MS).unref());
    await Promise.race([Promise.allSettled(this.#work), patience]);
  }

  #tell(name: string, session: string, more: object = {}): Promise<Answer> {
    return this.#call("chat.hook", { host: "opencode", name, fields: { session_id: session, ...more } });
  }

  async #noteIdle(session: string): Promise<void> {
    if (!this.#host.outlivesTurn() || (await this.#host.root(session)) !== session) return;
    this.#attended.add(session);
    await this.#tell("session.idle", session);
    await this.#learn(session);
  }

  /** Learns from the sessions that are due and need the host's model, and comes back for the next. */
  async #learn(session: string): Promise<void> {
    clearTimeout(this.#nextLearning);
    const { notice, again_in } = await this.#callWithModel("chat.learn", { host: "opencode" }, session);
    if (notice) await this.#announce(notice);
    if (again_in === null || this.#shutdown.signal.aborted) return;
    clearTimeout(this.#nextLearning);
    this.#nextLearning = setTimeout(
      () => void this.#track(this.#learn(session)).catch(() => undefined),
      again_in,
    ).unref();
  }

  async #analyse(session: string, signal?: AbortSignal): Promise<Notice> {
    this.#reflecting.add(session);
    try {
      return await this.#callWithModel("opencode.reflect", { session }, session, signal);
    } catch (error) {
      return failure(error);
    } finally {
      this.#reflecting.delete(session);
    }
  }

  async #checkWeekly(asker: string): Promise<void> {
    const surroundings = { directory: this.#host.directory };
    try {
      const session = await this.#host.root(asker);
      const report = await this.#callWithModel("opencode.weekly", {}, session);
      if (report) {
        void this.#announce(report, session);
        if (report.desktop) await call("chat.notify", { text: report.text }, surroundings);
      } else {
        const waiting = await call("opencode.waiting", {}, surroundings);
        if (waiting) await this.#announce(waiting);
      }
    } catch (error) {
      await this.#announce(failure(error));
    }
  }

  async #callWithModel<V extends Verb>(
    verb: V,
    args: Arguments<V>,
    session: string,
    interrupt?: AbortSignal,
  ): Promise<Result<V>> {
    const { directory } = this.#host;
    const signal = interrupt ? AbortSignal.any([interrupt, this.#shutdown.signal]) : this.#shutdown.signal;
    const chosen = await call("opencode.model", {}, { directory });
    return call(verb, args, { directory, signal, model: await this.#host.model(session, chosen) });
  }

  async #call<V extends Verb>(verb: V, args: Arguments<V>): Promise<Result<V>> {
    return this.#track(call(verb, args, { directory: this.#host.directory }));
  }

  /** Never rejects: an unhandled rejection would end the host. */
  async #announce(notice: Notice, session?: string): Promise<void> {
    if (this.#shutdown.signal.aborted) return;
    await this.#host.announce(notice, session).catch(() => undefined);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }

  #requireSetup(): Setup {
    return (this.#setup ??= callSync("opencode.setup", {}, { directory: this.#host.directory }));
  }

  /** A failure here must not fail a turn. The commands and the weekly check meet it too, and report it. */
  #setupIfUsable(): Setup | undefined {
    try {
      return this.#requireSetup();
    } catch {
      return undefined;
    }
  }
}

function failure(error: unknown): Notice {
  return { text: describe(error), failed: true, desktop: false };
}
