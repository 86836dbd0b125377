import { call, type Lent } from "./native.js";
import type {
  ApproveOptions,
  BatchOptions,
  Decision,
  EngineOptions,
  Impact,
  ImpactOptions,
  Overview,
  Proposal,
  ReflectOptions,
  Report,
  Round,
} from "./types.js";

/**
 * Reads history, keeps the review queue, and installs what a person approves.
 *
 * Each call runs off the event loop, is safe beside other processes that use the same store, and
 * rejects with a `HermesError`. The first four or more characters of an id will do. What was
 * found damaged and mended is emitted as a process warning.
 */
export class Engine {
  readonly #lent: Lent;

  /** Touches no file. */
  constructor({ directory, env, provider }: EngineOptions = {}) {
    const model: Lent["model"] = provider && {
      name: provider.name,
      complete: async (prompt, signal) => ({ reply: await provider.complete(prompt, signal) }),
    };
    this.#lent = { directory, env, model };
  }

  /** Analyses the new rounds of some sessions, and stages what it finds. */
  async reflect({ dryRun, signal, ...options }: ReflectOptions = {}): Promise<Report> {
    return this.#call("reflect", { ...options, dry_run: dryRun }, signal);
  }

  /** Analyses every idle session of every agent on this machine, and stages what it finds. */
  async batch({ dryRun, idleHours, signal, ...options }: BatchOptions = {}): Promise<Report> {
    return this.#call("batch", { ...options, dry_run: dryRun, idle_hours: idleHours }, signal);
  }

  /** What the parsers see in transcripts, folders or databases. Stores nothing. */
  rounds(paths: string[]): Promise<Round[]> {
    return this.#call("rounds", { paths });
  }

  /** The review queue, strongest evidence first; with `all`, every proposal ever made, oldest first. */
  list(options: { all?: boolean } = {}): Promise<Proposal[]> {
    return this.#call("list", options);
  }

  /** One proposal, whatever its status. */
  show(id: string): Promise<Proposal> {
    return this.#call("show", { id });
  }

  /** Installs proposals. Call it only on a person's word; never offer it to a model as a tool. */
  approve(ids: string[], options: ApproveOptions = {}): Promise<Decision> {
    return this.#call("approve", { ...options, ids });
  }

  /** Turns proposals down for good. The reason is shown to the model for similar findings. */
  reject(ids: string[], reason?: string): Promise<Decision> {
    return this.#call("reject", { ids, reason });
  }

  /** Rates a proposal from 1 to 5. */
  rate(id: string, rating: number): Promise<Decision> {
    return this.#call("rate", { id, rating });
  }

  /** Joins the text and evidence of the other proposals into the first. */
  merge(ids: string[]): Promise<Decision> {
    return this.#call("merge", { ids });
  }

  /** Takes back the last decision, or the last one about a proposal. */
  undo(id?: string): Promise<Decision> {
    return this.#call("undo", { id });
  }

  /** Removes an installed lesson. */
  retire(id: string): Promise<Decision> {
    return this.#call("retire", { id });
  }

  /** The queue in numbers, the recent runs and the next batch. */
  status(): Promise<Overview> {
    return this.#call("status", {});
  }

  /** Whether installed lessons stopped the mistakes, and what they cost. */
  async impact({ signal, ...options }: ImpactOptions = {}): Promise<Impact> {
    return this.#call("impact", options, signal);
  }

  async #call<T>(verb: string, args: object, signal?: AbortSignal): Promise<T> {
    const { result, notices } = await call<{ result: T; notices: string[] }>(verb, args, { ...this.#lent, signal });
    for (const notice of notices) process.emitWarning(notice, "HermesWarning");
    return result;
  }
}
