// Results have the fields of the command's `--json` output. Later versions may add fields, and
// members to the unions of words. Times are RFC 3339 strings.

/** A coding agent. */
export type Host = "opencode" | "hermes" | "claude-code" | "codex";
/** `workflow` and `domain` become skills; `context` and `principle` become rules. */
export type Kind = "workflow" | "domain" | "context" | "principle";
/** For the team, for me in this project, or for me everywhere. */
export type Scope = "project" | "local" | "user";
/** Where a proposal stands. `pending` and `stale` ones are in the review queue. */
export type ProposalStatus =
  "pending" | "stale" | "waiting" | "approved" | "rejected" | "dismissed" | "merged" | "superseded" | "retired";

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

/** One request to a model. */
export interface Prompt {
  /** The instructions. They describe the reply's shape too, so `schema` may be ignored. */
  system: string;
  user: string;
  /** A JSON Schema of the reply. */
  schema: object;
  max_output_tokens: number;
}

/** What a model answered. Missing token counts are estimated. */
export interface Reply {
  text: string;
  finish?: "complete" | "cut_off" | "refused";
  input_tokens?: number;
  output_tokens?: number;
}

/** What `reflect` and `batch` share. */
export interface RunOptions {
  /** Use no model, even if there is one. */
  offline?: boolean;
  /** The most tokens to spend, in place of the configured budget. */
  budget?: number;
  /** Send and store nothing; report the scan requests that would be sent. */
  dryRun?: boolean;
  /** Stops the run, which keeps what is finished. */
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

export interface ApproveOptions {
  /** The agents to install for; by default those that the evidence came from. */
  hosts?: Host[];
  /** By default the proposed scope. */
  scope?: Scope;
  /** The project to install into; by default the one that the evidence came from. */
  directory?: string;
  /** Install a stale proposal too. */
  force?: boolean;
}

/** What a run did. Check `failures`: a run that its model let down still resolves. */
export interface Report {
  sessions: number;
  /** `deferred` rounds are left for a later run: unfinished, over budget or in a failed request. */
  rounds: { total: number; new: number; deferred: number };
  /** `name` is null for an offline run. */
  model: { name: string | null; calls: number; input_tokens: number; output_tokens: number; estimated: boolean };
  /** The ids of the new proposals. */
  staged: string[];
  /** The ids of earlier proposals that gained evidence. */
  updated: string[];
  /** Findings that did not pass the checks. */
  dropped: { title: string; reason: string }[];
  /** Sources that could not be read. */
  skipped: { path: string; reason: string }[];
  warnings: string[];
  /** Model requests that failed. */
  failures: string[];
  interrupted: boolean;
  /** In a dry run, the exact scan requests. */
  prompts?: Prompt[];
}

/** A person's turn and the work that followed, with secrets redacted. */
export interface Round {
  host: Host;
  session: string;
  time: string | null;
  /** Null when a plan, a command or another agent opened the round. */
  user: string | null;
  /** Words that the person typed into a rejection or as a command's arguments. */
  asides: string[];
  tools: { name: string; outcome: "ok" | "failed" | "rejected" | "unknown" }[];
  /** How likely it is to hold a lesson, from 0 to 1. */
  score: number;
}

/** A redacted quote that code found in a conversation. */
export interface Evidence {
  host: Host;
  session: string;
  speaker: "user" | "pasted" | "assistant" | "tool";
  quote: string;
  time: string | null;
}

/** A skill or rule, with the evidence for it. */
export interface Proposal {
  id: string;
  kind: Kind;
  title: string;
  status: ProposalStatus;
  scope: Scope;
  hosts: Host[];
  /** The run that found it, as `<date>/<batch>`. */
  batch: string;
  /** Its Markdown file, which a person may edit while it is staged. */
  path: string;
  text: string;
  /** For an edit to an installed skill, the change as a unified diff. */
  diff: string | null;
  /** What it contradicts. */
  conflict: { text: string; path: string | null } | null;
  /** The files that approval writes, or wrote. */
  targets: string[];
  /** What to know before approving. */
  warnings: string[];
  rating: number | null;
  evidence: Evidence[];
}

/** What a decision did. */
export interface Decision {
  /** After `undo`, the action that was undone. */
  action: string;
  /** The proposals that changed. */
  ids: string[];
  /** The files that were written or removed. */
  written: string[];
  /** What else the person should know. */
  notes: string[];
}

/** Counts of proposals, and the recent runs. */
export interface Overview {
  pending: number;
  stale: number;
  waiting: number;
  approved: number;
  rejected: number;
  /** Newest first. */
  runs: { time: string; command: string; model: string | null; input_tokens: number; output_tokens: number }[];
  /** The lessons that cite each session. */
  sessions: { host: Host; session: string; lessons: Pick<Proposal, "id" | "kind" | "title" | "status">[] }[];
  /** When the weekly batch is due. */
  next_batch: string | null;
}

/** What the installed lessons and skills do and cost. `tokens` is what one adds to every request. */
export interface Impact {
  lessons: (Pick<Proposal, "id" | "kind" | "title"> & {
    approved: string;
    tokens: number;
    /** How often its mistake was made. `verdict` is null with too little history to tell. */
    recurrence: {
      before: { occurrences: number; chances: number };
      after: { occurrences: number; chances: number };
      verdict: "held" | "reduced" | "violated" | null;
      evidence: Evidence[];
    } | null;
  })[];
  /** Every skill on disk; `id` is null for the person's own. */
  skills: { name: string; path: string; id: string | null; loads: number; unused: boolean; tokens: number }[];
  rule_tokens: number;
  rule_budget: number;
  advice: string[];
  warnings: string[];
}
