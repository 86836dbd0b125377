// Results have the fields of the command's `--json` output. Later versions may add fields, and
// members to the unions of words. Times are RFC 3339 strings.

/** A coding agent. */
export type Host = "opencode" | "hermes" | "claude-code" | "codex";
/** `workflow` and `domain` become skills; `context` and `principle` become rules. */
export type Kind = "workflow" | "domain" | "context" | "principle";
/** For the team, for me in this project, or for me everywhere. */
export type Scope = "project" | "local" | "user";
/** Where a proposal stands. `pending` and `stale` ones are in the review queue. */
export type Status =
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
  /** Keep the lesson that a proposal contradicts, too. */
  keepBoth?: boolean;
}

/** What a run did. Check `failures`: a run that its model let down still resolves. */
export interface Report {
  /** The sessions that were chosen. */
  sessions: number;
  /** Those of them that were not read again. */
  unchanged: number;
  /** Sessions that a batch left because they have not been idle long enough. */
  too_recent: number;
  /** `deferred` rounds are left for a later run: unfinished, over budget or in a failed request. */
  rounds: { total: number; new: number; deferred: number };
  /** `name` is null for an offline run. */
  model: { name: string | null; calls: number; input_tokens: number; output_tokens: number; estimated: boolean };
  /** The ids of the new proposals. */
  staged: string[];
  /** The ids of earlier proposals that gained evidence. */
  updated: string[];
  /** Proposals that wait for room in the queue. */
  waiting: number;
  /** Nominated rounds that are left for the next run. */
  unextracted: number;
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
  /** In a dry run, the tokens of those requests and their replies. */
  estimated_tokens?: number;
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
  status: Status;
  scope: Scope;
  hosts: Host[];
  /** The root of the project that the evidence came from. */
  project: string | null;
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
  /** What it adds to every request. */
  tokens: number;
  /** What to know before approving. */
  warnings: string[];
  rating: number | null;
  /** Why it was rejected or superseded. */
  reason: string | null;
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

/** An earlier run and its cost. */
export interface Run {
  time: string;
  command: string;
  model: string | null;
  rounds: number;
  calls: number;
  input_tokens: number;
  output_tokens: number;
  estimated: boolean;
  proposals: number;
}

/** Counts of proposals, and the recent runs. */
export interface Overview {
  pending: number;
  stale: number;
  waiting: number;
  approved: number;
  rejected: number;
  /** Nominated rounds that wait for a second sighting or for extraction. */
  nominations: number;
  /** Newest first. */
  runs: Run[];
  /** The lessons that cite each session. */
  sessions: { host: Host; session: string; lessons: Pick<Proposal, "id" | "kind" | "title" | "status">[] }[];
  /** When the weekly batch is due. */
  next_batch: string | null;
}

/** Rounds with a mistake against the chances for it, and the times of the first and last. */
export interface Period {
  occurrences: number;
  chances: number;
  first: string | null;
  last: string | null;
}

/** How often a lesson's mistake was made, before its approval and after. */
export interface Recurrence {
  /** The command whose runs are the chances; null when they are rounds. */
  command: string | null;
  before: Period;
  after: Period;
  /** Null with too little history to tell. */
  verdict: "held" | "reduced" | "violated" | null;
  evidence: Evidence[];
}

/** An installed lesson. `tokens` is what it adds to every request. */
export interface LessonImpact extends Pick<Proposal, "id" | "kind" | "title" | "tokens"> {
  approved: string;
  /** Null if no correction or failure is behind it. */
  recurrence: Recurrence | null;
}

/** A skill on disk. */
export interface SkillUse {
  name: string;
  path: string;
  /** Null for the person's own. */
  id: string | null;
  loads: number;
  last_loaded: string | null;
  /** Whether it was never loaded, in enough history to say so. */
  unused: boolean;
  tokens: number;
}

/** What the installed lessons and skills do and cost. */
export interface Impact {
  lessons: LessonImpact[];
  skills: SkillUse[];
  rule_tokens: number;
  rule_budget: number;
  advice: string[];
  warnings: string[];
}
