import { resolve } from "node:path";

import { HermesError } from "./error.js";
import { type Arguments, call, type Result, type Surroundings, type Verb } from "./native.js";
import type {
  Added,
  AddOptions,
  ApproveOptions,
  Audit,
  AuditOptions,
  BatchOptions,
  Decision,
  EngineOptions,
  Impact,
  ImpactOptions,
  Lesson,
  LessonOptions,
  ListOptions,
  Overview,
  Proposal,
  ReflectOptions,
  Report,
  Round,
  Trigger,
} from "./types.js";

const RUN_OPTIONS = ["offline", "budget", "dryRun", "signal"] as const;
const PLACE_OPTIONS = ["hosts", "allHosts", "scope", "directory"] as const;

/** JavaScript has no compiler to catch `dry_run`, and ignoring it would make a real run. */
function only<T extends object>(options: T, known: readonly (keyof T & string)[]): T {
  const unknown = Object.keys(options).find((name) => !known.some((other) => other === name));
  if (unknown === undefined) return options;
  throw new HermesError("usage", `there is no option \`${unknown}\``, `The options are ${known.join(", ")}.`);
}

/**
 * Reads history, keeps the review queue, and installs what a person approves.
 *
 * Each call runs off the event loop, is safe beside other processes that use the same store, and
 * rejects with a `HermesError`. The first four or more characters of an id will do. What was
 * found damaged and mended is emitted as a process warning.
 */
export class Engine {
  readonly #surroundings: Surroundings;

  /** Touches no file. */
  constructor(options: EngineOptions = {}) {
    const { directory, env, provider } = only(options, ["directory", "env", "provider"]);
    if (provider && (typeof provider.name !== "string" || typeof provider.complete !== "function")) {
      throw new HermesError("usage", "`provider` cannot be used", "Give it a `name` and a `complete` function.");
    }
    const model: Surroundings["model"] = provider && {
      name: provider.name,
      complete: async (prompt, signal) => ({ reply: await provider.complete(prompt, signal) }),
    };
    this.#surroundings = { directory: directory === undefined ? undefined : resolve(directory), env, model };
  }

  /** Analyses the new rounds of some sessions, and stages what it finds. */
  async reflect(options: ReflectOptions = {}): Promise<Report> {
    const { dryRun, signal, ...rest } = only(options, ["paths", ...RUN_OPTIONS]);
    return this.#call("reflect", { ...rest, dry_run: dryRun }, signal);
  }

  /** Analyses every idle session of every agent on this machine, and stages what it finds. */
  async batch(options: BatchOptions = {}): Promise<Report> {
    const known = ["hosts", "project", "since", "idleHours", ...RUN_OPTIONS] as const;
    const { dryRun, idleHours, signal, ...rest } = only(options, known);
    return this.#call("batch", { ...rest, dry_run: dryRun, idle_hours: idleHours }, signal);
  }

  /** What the parsers see in transcripts, folders or databases. Stores nothing. */
  rounds(paths: string[]): Promise<Round[]> {
    return this.#call("rounds", { paths });
  }

  /** The review queue, strongest evidence first. */
  async list(options: ListOptions = {}): Promise<Proposal[]> {
    return this.#call("list", only(options, ["all", "held"]));
  }

  /** The installed lessons, as the agents' files have them now, teammates' included. */
  async lessons(options: LessonOptions = {}): Promise<Lesson[]> {
    return this.#call("lessons", only(options, ["project", "search"]));
  }

  /** Stages a rule or a whole `SKILL.md`, by default for this project and every agent on this machine. */
  async add(text: string, options: AddOptions = {}): Promise<Added> {
    const { allHosts, ...rest } = only(options, [...PLACE_OPTIONS, "approve", "trigger"]);
    return this.#call("add", { ...rest, all_hosts: allHosts, text });
  }

  /** Gives a proposal or an installed lesson a new text. Call it only on a person's word. */
  edit(id: string, text: string): Promise<Decision> {
    return this.#call("edit", { id, text });
  }

  /** Gives a proposal or a lesson a trigger, or with `null` none. Call it only on a person's word. */
  setTrigger(id: string, trigger: Trigger | null): Promise<Decision> {
    return this.#call("set_trigger", { id, trigger });
  }

  /** One proposal, whatever its status. */
  show(id: string): Promise<Proposal> {
    return this.#call("show", { id });
  }

  /** Installs proposals. Call it only on a person's word; never offer it to a model as a tool. */
  async approve(ids: string[], options: ApproveOptions = {}): Promise<Decision> {
    const { allHosts, keepBoth, ...rest } = only(options, [...PLACE_OPTIONS, "force", "keepBoth", "replace"]);
    return this.#call("approve", { ...rest, all_hosts: allHosts, keep_both: keepBoth, ids });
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

  /** Removes one or several installed lessons. */
  retire(ids: string | string[]): Promise<Decision> {
    return this.#call("retire", { ids: [ids].flat() });
  }

  /** Removes every lesson that was approved here. Those of teammates stay. */
  retireAll(): Promise<Decision> {
    return this.#call("retire_all", {});
  }

  /** The queue in numbers, the recent runs and the next batch. */
  status(): Promise<Overview> {
    return this.#call("status", {});
  }

  /** Whether installed lessons stopped the mistakes, and what they cost. */
  async impact(options: ImpactOptions = {}): Promise<Impact> {
    const { signal, ...rest } = only(options, ["paths", "project", "signal"]);
    return this.#call("impact", rest, signal);
  }

  /** Looks for faults in the instruction files and, unless it is a dry run, stages remedies. */
  async audit(options: AuditOptions = {}): Promise<Audit> {
    const { dryRun, signal, ...rest } = only(options, ["project", "offline", "dryRun", "signal"]);
    return this.#call("audit", { ...rest, dry_run: dryRun }, signal);
  }

  #call<V extends Verb>(verb: V, args: Arguments<V>, signal?: AbortSignal): Promise<Result<V>> {
    return call(verb, args, { ...this.#surroundings, signal, warn });
  }
}

function warn(notice: string): void {
  process.emitWarning(notice, "HermesWarning");
}
