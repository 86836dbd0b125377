// Results have the fields of the command's `--json` output. Later versions may add fields, and
// members to the unions of words. Times are RFC 3339 strings.

import type { Host, Prompt, Reply, Scope, Trigger } from "./generated/types.js";

export type * from "./generated/types.js";

/** The surroundings of an engine. */
export interface EngineOptions {
  /** The working directory; by default the process's. */
  directory?: string;
  /** Replaces `process.env`. `HOME` alone is enough, and `HERMES_REFLECT_HOME` moves the store. */
  env?: Record<string, string | undefined>;
  /** A model of your own, used unless `config.toml` names one. With neither, runs are offline. */
  provider?: Provider;
}

/** A model that answers one prompt with text. */
export interface Provider {
  /** Names the model in reports. */
  name: string;
  /** A thrown error fails the request; give it a numeric `status` if it came from HTTP. */
  complete(prompt: Prompt, signal: AbortSignal): Promise<Reply>;
}

/** What `reflect` and `batch` share. */
export interface RunOptions {
  /** Use no model, even if there is one. */
  offline?: boolean;
  /** The most tokens to spend, in place of the configured budget. */
  budget?: number;
  /** Send and store nothing; report the scan requests that would be sent. */
  dryRun?: boolean;
  /** Stops the run, which keeps what is finished. If it is aborted already, its reason is thrown. */
  signal?: AbortSignal;
}

export interface ReflectOptions extends RunOptions {
  /** Transcripts, folders or databases; by default this project's recent sessions. */
  paths?: string[];
}

export interface BatchOptions extends RunOptions {
  /** Only these agents. */
  hosts?: Host[];
  /** Only the project that holds this folder. */
  project?: string;
  /** Only sessions active since a date, or within a span such as `30d`. */
  since?: string;
  /** How long a session must have been idle, in place of the configured time. */
  idleHours?: number;
}

export interface ImpactOptions extends Pick<RunOptions, "signal"> {
  /** Where the counts are first brought up to date from; by default all history. */
  paths?: string[];
  /** Only what holds in the project with this folder. */
  project?: string;
}

export interface AuditOptions extends Omit<RunOptions, "budget"> {
  /** The project's folder; by default the working directory. */
  project?: string;
}

export interface ListOptions {
  /** Every proposal ever made, oldest first. */
  all?: boolean;
  /** Those that are held back as not sure enough. */
  held?: boolean;
}

export interface LessonOptions {
  /** Only those that hold in the project with this folder. */
  project?: string;
  /** Only those with all of these words. */
  search?: string;
}

export interface AddOptions extends Pick<ApproveOptions, "hosts" | "allHosts" | "scope" | "directory"> {
  /** Install it at once. Set this only on a person's word. */
  approve?: boolean;
  /** When an agent is reminded of it. */
  trigger?: Trigger;
}

export interface ApproveOptions {
  /** The agents to install for; by default the configured ones, or those that the evidence came from. */
  hosts?: Host[];
  /** Install for every agent on this machine too. */
  allHosts?: boolean;
  /** By default the proposed scope. */
  scope?: Scope;
  /** The project to install into; by default the one that the evidence came from. */
  directory?: string;
  /** Install a stale proposal too. */
  force?: boolean;
  /** Keep the lesson that a proposal contradicts, too. */
  keepBoth?: boolean;
  /** Also remove the hand-written lines that it contradicts. */
  replace?: boolean;
}
