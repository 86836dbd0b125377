// Generated from the Rust types by crates/hermes-app/tests/app/generated.rs.

/** What a model answered. Token counts that are missing are estimated. */
export interface Reply {
  /** The answer, without any reasoning. */
  text: string;
  /** Why the model stopped. */
  finish?: Finish;
  /** Tokens read, cached ones included, if the provider says. */
  input_tokens?: number | null;
  /** Tokens written, reasoning included, if the provider says. */
  output_tokens?: number | null;
  /** What it cost, in millionths of a US dollar, if the provider says. */
  microdollars?: number | null;
}

/** Why a model stopped writing. */
export type Finish = "complete" | "cut_off" | "refused" | "unknown";

/** The outcome of a run. Check `failures`: a run that a model let down still keeps what it finished. */
export interface Report {
  /** The sessions that were chosen, whether or not they had to be read. */
  sessions: number;
  /** Those of them that were unchanged and not read again. */
  unchanged: number;
  /** Sessions that a batch left for later because they have not been idle long enough. */
  too_recent: number;
  /** The rounds of the chosen sessions. */
  rounds: RoundCounts;
  /** What the model was asked. */
  model: Spending;
  /** The proposals that entered the queue. */
  staged: string[];
  /** Earlier proposals that gained evidence. */
  updated: string[];
  /** Proposals that wait for room in the queue. */
  waiting: number;
  /** Proposals that are held back as not sure enough, from this run and earlier ones. */
  held: number;
  /** Nominated rounds whose extraction the budget or a failure left for the next run. */
  unextracted: number;
  /** Findings and quotes that did not pass. */
  dropped: Dropped[];
  /** Sources that could not be read. */
  skipped: Skipped[];
  /** Damage that was worked around. */
  warnings: string[];
  /** Requests that failed. Their rounds are left for the next run. */
  failures: string[];
  /** Whether the run was cancelled. */
  interrupted: boolean;
  /** In a dry run, the exact scan requests. */
  prompts?: Prompt[];
  /** In a dry run, an estimate of the tokens of those requests and their replies. */
  estimated_tokens?: number;
}

/** Counts of rounds. */
export interface RoundCounts {
  /** All, copies included. */
  total: number;
  /** Those that this analysis had not seen. */
  new: number;
  /** The new ones that are left for a later run: unfinished, over budget, or in a failed request. */
  deferred: number;
}

/** What a run spent. */
export interface Spending {
  /** The model; null for an offline run. */
  name: string | null;
  /** Requests made. */
  calls: number;
  /** Tokens sent. */
  input_tokens: number;
  /** Tokens received. */
  output_tokens: number;
  /** Whether a provider gave no usage, so that the counts are partly estimates. */
  estimated: boolean;
  /** What it cost, in millionths of a US dollar, if the provider says. */
  microdollars: number | null;
}

/** Something that did not pass. */
export interface Dropped {
  /** The finding's title. */
  title: string;
  /** Why. */
  reason: string;
}

/** A source that could not be read. */
export interface Skipped {
  /** The file, folder or database. */
  path: string;
  /** Why. */
  reason: string;
}

/** One request to a model. */
export interface Prompt {
  /** The instructions. They describe the reply's shape too, so `schema` may be ignored. */
  system: string;
  /** The material to work on. */
  user: string;
  /** A JSON Schema of the reply, in the form that strict modes accept. */
  schema: object;
  /** The most that the reply may cost. */
  max_output_tokens: number;
}

/** What the installed lessons and skills do and cost. */
export interface Impact {
  /** The latest weeks in which you worked, oldest first. */
  weeks: Week[];
  /** Every installed lesson. */
  lessons: LessonImpact[];
  /** Every skill on disk, ours or not. */
  skills: SkillUse[];
  /** An estimate of the tokens of all our rules together. */
  rule_tokens: number;
  /** The configured budget for our rules in one prompt. */
  rule_budget: number;
  /** What to do, in sentences. */
  advice: string[];
  /** History that could not be read. */
  warnings: string[];
}

/** One week. */
export interface Week {
  /** Its Monday in UTC, as `2026-03-02`. */
  start: string;
  /** The turns of conversation in it. */
  turns: number;
  /** Those that a model has read. In the others, a repeat shows only if it has the same words. */
  turns_read_by_model: number;
  /** The turns in which the person said again what they had said in an earlier session. */
  repeated: number;
  /** How often a trigger reminded, stopped or sent back an agent. */
  caught: number;
}

/** One installed lesson. */
export interface LessonImpact {
  /** The proposal's id. */
  id: string;
  /** What it says. */
  kind: Kind;
  /** One line. */
  title: string;
  /** The project that it is installed in; null if it holds in all. */
  project: string | null;
  /** When it was approved. */
  approved: string;
  /** An estimate of the tokens that it adds to every request. */
  tokens: number;
  /** null if no correction or failure is behind it, as with a routine. */
  recurrence: Recurrence | null;
  /** Its trigger, if it has one that is approved. */
  trigger: Trigger | null;
  /** How often that has reminded, stopped or sent back an agent, as far as the log goes back. */
  caught: number;
}

/** What a lesson says. */
export type Kind = "workflow" | "domain" | "context" | "principle";

/** How often a lesson's mistake was made. */
export interface Recurrence {
  /** The command whose runs are the chances; null when they are rounds. */
  command: string | null;
  /** Up to the approval. */
  before: Period;
  /** Since the approval. */
  after: Period;
  /** null when it cannot be told. */
  verdict: Verdict | null;
  /** Why not, and what would make it possible. */
  cannot_tell: string | null;
  /** A quote of each occurrence, oldest first. */
  evidence: Evidence[];
}

/** Occurrences against chances. */
export interface Period {
  /** Rounds with the correction or failure. */
  occurrences: number;
  /** Runs of the command, or rounds. */
  chances: number;
  /** The first chance. */
  first: string | null;
  /** The last chance. */
  last: string | null;
}

/** Whether a lesson worked. */
export type Verdict = "held" | "reduced" | "violated";

/** A redacted quote that code found in a conversation. */
export interface Evidence {
  /** The host's id of the session. */
  session: string;
  /** Who said it. */
  speaker: Speaker;
  /** What was said. */
  quote: string;
  /** The agent. */
  host: Host;
  /** When the round began. */
  time: string | null;
}

/** Who said a quote. Code records this, never the model. */
export type Speaker = "user" | "pasted" | "assistant" | "tool" | "unknown";

/** A coding agent. */
export type Host = "opencode" | "hermes" | "claude-code" | "codex" | "copilot-cli" | "pi" | "gemini-cli" | "qwen-code" | "cursor";

/** When an agent is reminded of a lesson, or stopped. */
export interface Trigger {
  /** The words of a command, such as `git push --force`. */
  on_command?: string;
  /** The words of the command's right form, such as `uv run pytest`, which does not match. */
  unless?: string;
  /** A glob of the files that are edited. With `before_finish` or `must_edit`, it only says which edits call for those. */
  on_edit?: string;
  /** A regular expression that the new text of an edit must hold. */
  containing?: string;
  /** A glob of the git branches on which it holds. */
  on_branch?: string;
  /** A command that must have run after the last edit, and not failed. */
  before_finish?: string;
  /** A glob of files of which one must be edited if others are. */
  must_edit?: string;
  /** Stop the call, and do not just remind. Set this only on a person's word. */
  block?: boolean;
}

/** How a skill is used. */
export interface SkillUse {
  /** Its name. */
  name: string;
  /** Its `SKILL.md`. */
  path: string;
  /** The proposal that installed it; null for one that was not approved here. */
  id: string | null;
  /** Rounds in which it was loaded. */
  loads: number;
  /** When it was last loaded. */
  last_loaded: string | null;
  /** Whether it was never loaded, in enough history to say so. */
  unused: boolean;
  /** An estimate of the tokens that its name and description add to every request. */
  tokens: number;
}

/** What an audit found. */
export interface Audit {
  /** The checkout whose files were looked at, besides the person's own. */
  project: string | null;
  /** What is wrong. */
  findings: AuditFinding[];
  /** What each agent's every request pays for. */
  costs: PromptCost[];
  /** What a model was asked. Without one, contradictions in other words are not found. */
  model: Spending;
  /** What could not be read or asked. */
  warnings: string[];
}

/** One fault. */
export interface AuditFinding {
  /** What kind it is. */
  kind: FlawKind;
  /** What is wrong. */
  text: string;
  /** The files that it is in. */
  files: string[];
  /** The id of the undecided proposal that would mend it. */
  proposal: string | null;
}

/** What kind of fault an audit has found. */
export type FlawKind = "duplicate" | "conflict" | "missing-path" | "not-loaded" | "cut-short" | "damaged" | "broken" | "causes-failure";

/** What instructions and the descriptions of skills add to one agent's every request. */
export interface PromptCost {
  /** The agent. */
  host: Host;
  /** An estimate of the tokens. */
  tokens: number;
  /** The instruction files that it loads. */
  files: string[];
  /** The number of skills that it lists. */
  skills: number;
}

/** A round as a parser sees it, with secrets redacted. */
export interface Round {
  /** The agent. */
  host: Host;
  /** The host's id of the session. */
  session: string;
  /** When it began. */
  time: string | null;
  /** The turn, without the blocks that were marked off in it; null when a plan, a command or another agent opened the round. */
  user: string | null;
  /** Words that the person typed into a rejection, an answer, a queue or a command's arguments. */
  asides: string[];
  /** All of that and the blocks, each passage with who wrote it. */
  passages: Passage[];
  /** The tool calls. */
  tools: Call[];
  /** How likely it is to hold a lesson, from 0 to 1. */
  score: number;
}

/** A stretch of a message. */
export interface Passage {
  /** Who wrote it. */
  speaker: Voice;
  /** The text. */
  text: string;
}

/** Who wrote a text that is stored as the user's. */
export type Voice = "typed" | "pasted" | "host" | "unknown";

/** A tool call. */
export interface Call {
  /** The host's name for the tool. */
  name: string;
  /** How it ended. */
  outcome: Outcome;
}

/** How a tool call ended. */
export type Outcome = "ok" | "failed" | "rejected" | "unknown";

/** A skill or rule, with the evidence for it. */
export interface Proposal {
  /** Names it in commands. */
  id: string;
  /** What it says. */
  kind: Kind;
  /** One line. */
  title: string;
  /** Where it stands. */
  status: Status;
  /** Its Markdown file, which a person may edit while it is staged. */
  path: string;
  /** The run that found it, as `<date>/<batch>`. */
  batch: string;
  /** Whom it is for. */
  scope: Scope;
  /** The agents that it is for. */
  hosts: Host[];
  /** The project that it came from. */
  project: string | null;
  /** The text of its file. */
  text: string;
  /** For an edit to an installed skill or to a rules file, the change as a unified diff. */
  diff: string | null;
  /** The first of `conflicts`. */
  conflict: Conflict | null;
  /** What it contradicts, in the files as they are now and among earlier proposals. */
  conflicts: Conflict[];
  /** The files that approval writes, or wrote. */
  targets: string[];
  /** An estimate of the tokens that it adds to every request. */
  tokens: number;
  /** When its agent is reminded of it, or stopped. */
  trigger: Trigger | null;
  /** What the trigger would have done in the person's history. Only `show` works this out. */
  backtest: Backtest | null;
  /** What to know before approving. */
  warnings: string[];
  /** What speaks for it, such as "you asked for this in 9 sessions". */
  why: string;
  /** From 1 to 5. */
  rating: number | null;
  /** Why it was rejected, superseded or held. */
  reason: string | null;
  /** What it rests on, oldest first. A lesson that the person added has none. */
  evidence: Evidence[];
}

/** Where a proposal stands. */
export type Status = "pending" | "stale" | "waiting" | "approved" | "rejected" | "dismissed" | "merged" | "superseded" | "retired" | "held";

/** Whom a lesson is installed for. */
export type Scope = "project" | "local" | "user";

/** A text that a proposal contradicts. */
export interface Conflict {
  /** What it says. */
  text: string;
  /** The file that has it; null for an earlier proposal. */
  path: string | null;
  /** The id of the lesson or proposal; null for a text of the person's own. */
  lesson: string | null;
  /** For a line of the person's own, what approving with `replace` would remove. */
  diff: string | null;
  /** Whether approval, with the choices given, removes it. */
  is_replaced: boolean;
}

/** What a trigger would have done in the person's history. */
export interface Backtest {
  /** The calls that it matches, and the turns that it would have sent back. */
  fired: number;
  /** The sessions that those are in. */
  sessions: number;
  /** All sessions that it would have applied to. */
  sessions_read: number;
  /** The firings after which the call failed or was refused, or the person brought the subject up. */
  followed: number;
  /** Whether that is fewer than half of them. */
  is_noisy: boolean;
  /** Whether it has a condition that history does not record, and so may fire less often. */
  is_upper_bound: boolean;
  /** A few firings, the latest first, with and without a sequel. */
  examples: BacktestExample[];
}

/** One firing in the past. */
export interface BacktestExample {
  /** The day, as `2026-03-01`. */
  day: string | null;
  /** The command, the path, or what was owed. */
  subject: string;
  /** The failure or the person's words that followed. */
  then: string | null;
}

/** The state of a home. */
export interface Overview {
  /** Staged proposals. */
  pending: number;
  /** Those of them that are stale. */
  stale: number;
  /** Proposals that wait for room in the queue. */
  waiting: number;
  /** Proposals that are held back as not sure enough. */
  held: number;
  /** Lessons that were approved here and that an agent loads. */
  approved: number;
  /** Rejected and dismissed proposals. */
  rejected: number;
  /** Nominated rounds that wait for a second sighting or for extraction. */
  nominations: number;
  /** The latest runs, newest first. */
  runs: Run[];
  /** What models were asked on each of the latest days that they were, newest first. */
  usage_by_day: Usage[];
  /** What they were asked in all. */
  usage: Usage;
  /** The daily limit of runs that start by themselves; null if those use no model. */
  daily_tokens: number | null;
  /** How much of it is spent today. */
  daily_tokens_spent: number;
  /** The sessions that lessons came from, latest first. */
  sessions: SessionLessons[];
  /** When the next weekly batch is due; null if it is off, or no plugin is there to run it. */
  next_batch: string | null;
}

/** A run of `reflect` or `batch`. */
export interface Run {
  /** When it started. */
  time: string;
  /** `reflect`, `batch`, or `learn` for a run within the daily limit. */
  command: string;
  /** The model; null for an offline run. */
  model: string | null;
  /** Rounds analysed. */
  rounds: number;
  /** Requests made. */
  calls: number;
  /** Tokens sent. */
  input_tokens: number;
  /** Tokens received. */
  output_tokens: number;
  /** Whether any of the token counts is an estimate. */
  estimated: boolean;
  /** What it cost, in millionths of a US dollar, if the provider says. */
  microdollars: number | null;
  /** New proposals. */
  proposals: number;
  /** Why the first of its failed requests failed. */
  failure: string | null;
}

/** What models were asked. */
export interface Usage {
  /** The day in UTC, as `2026-03-01`; null for the sum of all. */
  day: string | null;
  /** Tokens sent. */
  input_tokens: number;
  /** Tokens received. */
  output_tokens: number;
  /** Whether the counts are partly estimates. */
  estimated: boolean;
  /** The costs that providers reported, in millionths of a US dollar. */
  microdollars: number | null;
}

/** What was learned from one session. */
export interface SessionLessons {
  /** The agent. */
  host: Host;
  /** The host's id of the session. */
  session: string;
  /** The project that it was in. */
  project: string | null;
  /** The installed and undecided lessons that cite it. */
  lessons: Learned[];
}

/** A lesson in short. */
export interface Learned {
  /** The proposal's id. */
  id: string;
  /** What it says. */
  kind: Kind;
  /** One line. */
  title: string;
  /** Where it stands. */
  status: Status;
}

/** An installed rule or skill, as its files have it now. */
export interface Lesson {
  /** Names it in commands, however it is reworded. */
  id: string;
  /** One line. */
  title: string;
  /** The rule, the skill's file, or the passage that an edit put into a skill. */
  text: string;
  /** Whether it is a skill or a part of one, and not a rule. */
  is_skill: boolean;
  /** How the files compare with what was approved. */
  state: LessonState;
  /** Whom it is for. */
  scope: Scope;
  /** The checkout that has it; null if it holds in all projects. */
  project: string | null;
  /** The agents that load it. */
  hosts: Host[];
  /** The files that have it or, if none does, that had it. */
  files: string[];
  /** False if it came with the project, from someone else. */
  approved_here: boolean;
  /** When an agent is reminded of it, or stopped. */
  trigger: Trigger | null;
  /** Whether this person has approved that trigger, without which it does nothing. */
  trigger_is_approved: boolean;
  /** What the person should know, such as that an agent has stopped loading it. */
  notes: string[];
}

/** How the files compare with what was approved. */
export type LessonState = "installed" | "edited" | "absent";

/** What adding a lesson did. */
export interface Added {
  /** The lesson's id. */
  id: string;
  /** The command, such as `approve`; after `undo`, the one that was undone. */
  action: string;
  /** The proposals that changed. */
  ids: string[];
  /** The files that were written or removed. */
  written: string[];
  /** What else the person should know. */
  notes: string[];
}

/** What a decision did. */
export interface Decision {
  /** The command, such as `approve`; after `undo`, the one that was undone. */
  action: string;
  /** The proposals that changed. */
  ids: string[];
  /** The files that were written or removed. */
  written: string[];
  /** What else the person should know. */
  notes: string[];
}
