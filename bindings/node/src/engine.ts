import { call, type Lent } from "./native.js";
import type {
  ApproveOptions,
  BatchOptions,
  Decision,
  EngineOptions,
  Impact,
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
 * rejects with a `HermesError`. The first four or more characters of an id will do.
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
    return call("reflect", { ...options, dry_run: dryRun }, { ...this.#lent, signal });
  }

  /** Analyses every idle session of every agent on this machine, and stages what it finds. */
  async batch({ dryRun, idleHours, signal, ...options }: BatchOptions = {}): Promise<Report> {
    return call("batch", { ...options, dry_run: dryRun, idle_hours: idleHours }, { ...this.#lent, signal });
  }

  /** What the parsers see in transcripts, folders or databases. Stores nothing. */
  rounds(paths: string[]): Promise<Round[]> {
    return call("rounds", { paths }, this.#lent);
  }

  /** The review queue, strongest evidence first; with `all`, every proposal ever made, oldest first. */
  list(options: { all?: boolean } = {}): Promise<Proposal[]> {
    return call("list", options, this.#lent);
  }

  /** One proposal, whatever its status. */
  show(id: string): Promise<Proposal> {
    return call("show", { id }, this.#lent);
  }

  /** Installs proposals. Call it only on a person's word; never offer it to a model as a tool. */
  approve(ids: string[], options: ApproveOptions = {}): Promise<Decision> {
    return call("approve", { ...options, ids }, this.#lent);
  }

  /** Turns proposals down for good. The reason is shown to the model for similar findings. */
  reject(ids: string[], reason?: string): Promise<Decision> {
    return call("reject", { ids, reason }, this.#lent);
  }

  /** Rates a proposal from 1 to 5. */
  rate(id: string, rating: number): Promise<Decision> {
    return call("rate", { id, rating }, this.#lent);
  }

  /** Joins the text and evidence of the other proposals into the first. */
  merge(ids: string[]): Promise<Decision> {
    return call("merge", { ids }, this.#lent);
  }

  /** Takes back the last decision, or the last one about a proposal. */
  undo(id?: string): Promise<Decision> {
    return call("undo", { id }, this.#lent);
  }

  /** Removes an installed lesson. */
  retire(id: string): Promise<Decision> {
    return call("retire", { id }, this.#lent);
  }

  /** The queue in numbers, the recent runs and the next batch. */
  status(): Promise<Overview> {
    return call("status", {}, this.#lent);
  }

  /** Whether installed lessons stopped the mistakes, and what they cost. */
  impact(): Promise<Impact> {
    return call("impact", {}, this.#lent);
  }
}
