// Generated from the Rust types by crates/hermes-app/tests/app/generated.rs.

import type { Added, Audit, Decision, Host, Impact, Lesson, Overview, Proposal, Report, Round, Scope, Trigger } from "./types.js";

export interface Calls {
  "reflect": { arguments: ReflectArguments; result: Report };
  "batch": { arguments: BatchArguments; result: Report };
  "impact": { arguments: ImpactArguments; result: Impact };
  "audit": { arguments: AuditArguments; result: Audit };
  "rounds": { arguments: PathArguments; result: Round[] };
  "list": { arguments: ListArguments; result: Proposal[] };
  "show": { arguments: IdArguments; result: Proposal };
  "status": { arguments: Nothing; result: Overview };
  "lessons": { arguments: LessonArguments; result: Lesson[] };
  "add": { arguments: AddArguments; result: Added };
  "edit": { arguments: EditArguments; result: Decision };
  "set_trigger": { arguments: TriggerArguments; result: Decision };
  "approve": { arguments: ApproveArguments; result: Decision };
  "reject": { arguments: RejectArguments; result: Decision };
  "rate": { arguments: RateArguments; result: Decision };
  "merge": { arguments: MergeArguments; result: Decision };
  "retire": { arguments: RetireArguments; result: Decision };
  "retire_all": { arguments: Nothing; result: Decision };
  "undo": { arguments: UndoArguments; result: Decision };
  "chat.notify": { arguments: Notification; result: boolean };
  "chat.hook": { arguments: PluginEvent; result: Answer };
  "chat.learn": { arguments: OfHost; result: Learned2 };
  "opencode.setup": { arguments: Nothing; result: Setup };
  "opencode.model": { arguments: Nothing; result: ModelChoice | null };
  "opencode.think": { arguments: ToolCall; result: string };
  "opencode.reflect": { arguments: InSession; result: Notice };
  "opencode.weekly": { arguments: Nothing; result: Notice | null };
  "opencode.waiting": { arguments: Nothing; result: Notice | null };
  "opencode.review": { arguments: ReviewCommand; result: string };
  "opencode.proposals": { arguments: ToolCall; result: string };
}

export interface ReflectArguments {
  paths?: string[] | null;
  offline?: boolean;
  budget?: number | null;
  dry_run?: boolean;
}

export interface BatchArguments {
  hosts?: Host[] | null;
  project?: string | null;
  since?: string | null;
  idle_hours?: number | null;
  offline?: boolean;
  budget?: number | null;
  dry_run?: boolean;
}

export interface ImpactArguments {
  paths?: string[] | null;
  project?: string | null;
}

export interface AuditArguments {
  project?: string | null;
  offline?: boolean;
  dry_run?: boolean;
}

export interface PathArguments {
  paths?: string[] | null;
}

export interface ListArguments {
  all?: boolean;
  held?: boolean;
}

export interface IdArguments {
  id: string;
}

/** The arguments of a call that takes none. */
export type Nothing = Record<string, never>;

export interface LessonArguments {
  project?: string | null;
  search?: string | null;
}

export interface AddArguments {
  text: string;
  hosts?: Host[] | null;
  all_hosts?: boolean;
  scope?: Scope | null;
  directory?: string | null;
  approve?: boolean;
  trigger?: Trigger | null;
}

export interface EditArguments {
  id: string;
  text: string;
}

export interface TriggerArguments {
  id: string;
  trigger?: Trigger | null;
}

export interface ApproveArguments {
  ids: string[];
  hosts?: Host[] | null;
  scope?: Scope | null;
  directory?: string | null;
  force?: boolean;
  keep_both?: boolean;
  all_hosts?: boolean;
  replace?: boolean;
}

export interface RejectArguments {
  ids: string[];
  reason?: string | null;
}

export interface RateArguments {
  id: string;
  rating: number;
}

export interface MergeArguments {
  ids: string[];
}

export interface RetireArguments {
  ids: string[];
}

export interface UndoArguments {
  id?: string | null;
}

export interface Notification {
  text: string;
}

export interface PluginEvent {
  host: Host;
  /** The host's name for it. */
  name: string;
  /** In the form that Claude Code has. */
  fields: unknown;
}

export interface OfHost {
  host: Host;
}

export interface ToolCall {
  session?: string | null;
  /** As the model wrote it. 1.x does not validate it. */
  input?: unknown;
}

export interface InSession {
  session: string;
}

export interface ReviewCommand {
  /** What follows `/skill-refresh`. */
  typed?: string;
  /** False if a model may have sent it. */
  may_decide?: boolean;
}

/** What we have to say to an event. It never allows or rewrites anything, since that would skip the agent's own question to the person. */
export interface Answer {
  /** Why what was about to happen must not. */
  refusal: string | null;
  /** A text for the model alone. */
  for_model: string | null;
  /** A text for the person alone. */
  for_person: string | null;
}

/** What a plugin's turn at learning came to. */
export interface Learned2 {
  /** What to tell the person. */
  notice: Notice | null;
  /** In how many milliseconds to ask again. */
  again_in: number | null;
}

/** Something to tell the person outside a turn. */
export interface Notice {
  text: string;
  failed: boolean;
  /** Whether it calls for a desktop notification too. */
  desktop: boolean;
}

export interface Setup {
  /** null if `deep_think` is off. */
  think_tool: ToolSpec | null;
  /** Its section of the system prompt. */
  think_guidance: string;
  reflect_tool: ToolSpec;
  proposals_tool: ToolSpec;
  started: string;
  busy: string;
  relay: string;
}

/** What a host needs to offer a tool. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

/** A model as OpenCode names it. */
export interface ModelChoice {
  providerID: string;
  modelID: string;
  variant?: string;
}
