//! Seeded random sequences of every command, hand edits and branch switches. After each step the
//! promises of the queue are checked against the files. `PROPTEST_CASES` runs more of them.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod world;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Finding, Kind, Place, Quote, Scope, Speaker};
use hermes_core::conversation::round::RoundKey;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;

use self::world::{PENDING_LIMIT, RULE_FILES, TOPICS, World, rule};
use crate::{Approval, Batch, Candidate, Event, Findings, NewLesson, Status};

#[derive(Debug, Clone)]
enum Command {
    Add(String, Approval, bool),
    Approve(Vec<Index>, Approval),
    Reject(Vec<Index>),
    Rate(Index, u8),
    Merge(Index, Index),
    Edit(Index, String),
    Retire(Vec<Index>),
    RetireAll,
    Undo(Option<Index>),
}

#[derive(Debug, Clone)]
enum Step {
    Find { text: String, kind: Kind, host: Host, held: bool },
    Run(Command),
    RunAndUndo(Command),
    Kill(Command, usize),
    TypeLine(usize, String),
    Reword(usize, String, String),
    EmptyFile(usize),
    DeleteFolder(Index),
    SwitchBranch,
}

fn text() -> impl Strategy<Value = String> {
    (0..TOPICS.len(), any::<bool>()).prop_map(|(topic, wanted)| rule(topic, wanted))
}

fn approval() -> impl Strategy<Value = Approval> {
    let scope = prop::option::weighted(0.4, select(Scope::ALL));
    (subsequence(Host::ALL, 0..3), scope, 0..8).prop_map(|(hosts, scope, flag)| Approval {
        hosts,
        scope,
        all_hosts: flag == 0,
        keep_both: flag == 1,
        replace: flag == 2,
        ..Approval::default()
    })
}

fn command() -> impl Strategy<Value = Command> {
    let (one, some) = (any::<Index>, || prop::collection::vec(any::<Index>(), 1..3));
    prop_oneof![
        4 => (text(), approval(), any::<bool>()).prop_map(|(t, a, now)| Command::Add(t, a, now)),
        8 => (some(), approval()).prop_map(|(ids, approval)| Command::Approve(ids, approval)),
        1 => some().prop_map(Command::Reject),
        1 => (one(), 0..6u8).prop_map(|(id, rating)| Command::Rate(id, rating)),
        1 => (one(), one()).prop_map(|(a, b)| Command::Merge(a, b)),
        2 => (one(), text()).prop_map(|(id, text)| Command::Edit(id, text)),
        2 => some().prop_map(Command::Retire),
        1 => Just(Command::RetireAll),
        3 => prop::option::of(one()).prop_map(Command::Undo),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let file = || 0..RULE_FILES.len();
    let kind = select(&[Kind::Principle, Kind::Principle, Kind::Principle, Kind::Workflow][..]);
    prop_oneof![
        8 => (text(), kind, select(Host::ALL), prop::bool::weighted(0.2))
            .prop_map(|(text, kind, host, held)| Step::Find { text, kind, host, held }),
        10 => command().prop_map(Step::Run),
        4 => command().prop_map(Step::RunAndUndo),
        2 => (command(), 0..3usize).prop_map(|(command, files)| Step::Kill(command, files)),
        2 => (file(), text()).prop_map(|(file, text)| Step::TypeLine(file, text)),
        2 => (file(), text(), text()).prop_map(|(file, a, b)| Step::Reword(file, a, b)),
        1 => file().prop_map(Step::EmptyFile),
        1 => any::<Index>().prop_map(Step::DeleteFolder),
        2 => Just(Step::SwitchBranch),
    ]
}

/// Mostly aims a command at proposals that it can apply to, and now and then at any.
fn event(world: &World, command: Command) -> Event {
    let proposals = world.proposals();
    let pick = |index: &Index, fits: &dyn Fn(Status) -> bool| {
        let fitting =
            proposals.iter().filter(|(_, (status, ..))| fits(*status) || index.index(7) == 0);
        let ids = Vec::from_iter(fitting.map(|(id, _)| id));
        if ids.is_empty() { "none".to_owned() } else { index.get(&ids).to_string() }
    };
    let undecided = |index: &Index| pick(index, &Status::is_undecided);
    let installed = |index: &Index| pick(index, &|status| status == Status::Approved);
    let alive =
        |index: &Index| pick(index, &|status| status.is_undecided() || status == Status::Approved);
    match command {
        Command::Add(text, approval, approve) => {
            Event::Add(NewLesson { text, approval, approve, trigger: None })
        }
        Command::Approve(ids, approval) => {
            Event::Approve(ids.iter().map(alive).collect(), approval)
        }
        Command::Reject(ids) => Event::Reject(ids.iter().map(undecided).collect(), None),
        Command::Rate(id, rating) => Event::Rate(alive(&id), rating),
        Command::Merge(a, b) => Event::Merge(vec![undecided(&a), undecided(&b)]),
        Command::Edit(id, text) => Event::Edit(alive(&id), text),
        Command::Retire(ids) => Event::Retire(ids.iter().map(installed).collect()),
        Command::RetireAll => Event::RetireAll,
        Command::Undo(id) => Event::Undo(id.map(|id| pick(&id, &|_| true))),
    }
}

fn found(world: &World, text: String, kind: Kind, host: Host, held: bool) -> Event {
    let place = Place {
        host,
        session: format!("session-{}", world.time),
        project: Some(world.project.display().to_string()),
        round: RoundKey(world.time.to_string()),
        time: Some(world.time),
    };
    let finding = Finding {
        kind,
        scope: Scope::Project,
        host_bound: false,
        name: text.clone(),
        title: text.clone(),
        description: text.clone(),
        evidence: vec![Quote { place, speaker: Speaker::User, text: text.clone() }],
        signatures: Vec::new(),
        command: None,
        cautions: Vec::new(),
        trigger: None,
        held: held.then(|| "it was seen once".to_owned()),
        body: text,
    };
    Event::Found(Findings {
        batch: Batch { name: "2026-06-01/batch-1".into(), by_model: false },
        candidates: vec![Candidate { finding, claim: None }],
        void_signatures: Vec::new(),
    })
}

/// Carries out an event and checks the promises. False if it was refused or changed nothing.
fn run(world: &World, event: Event) -> bool {
    let (before, own_lines, contested) =
        ((world.proposals(), world.files()), world.own_lines(), world.contested());
    let may_touch_own_lines = match &event {
        Event::Approve(_, approval) | Event::Add(NewLesson { approval, .. }) => approval.replace,
        other => matches!(other, Event::Undo(_)),
    };
    let decision = match world.decide(event) {
        Ok(decision) => decision,
        Err(error) => {
            assert_ne!(error.code(), "internal", "{error}");
            assert_eq!((world.proposals(), world.files()), before, "refused with: {error}");
            return false;
        }
    };
    assert!(may_touch_own_lines || world.own_lines() == own_lines, "the person's lines changed");
    for topic in world.contested().difference(&contested) {
        let announces =
            |note: &String| note.contains("contradicts") && note.contains(TOPICS[*topic]);
        assert!(decision.notes.iter().any(announces), "{} in {decision:?}", TOPICS[*topic]);
    }
    let changed = |path| before.1.get(path) != world.files().get(path);
    for path in before.1.keys().chain(world.files().keys()).filter(|path| changed(*path)) {
        assert!(decision.written.contains(path), "{} is not in {decision:?}", path.display());
    }
    !decision.ids.is_empty()
}

fn run_and_undo(world: &World, event: Event) {
    let (proposals, files) = (world.proposals(), world.files());
    if matches!(event, Event::Undo(_)) || !run(world, event) {
        return;
    }
    world.decide(Event::Undo(None)).unwrap();
    let mut restored = world.proposals();
    // What was added or taken over from a file keeps its id, and is out of the way.
    restored.retain(|id, (status, ..)| proposals.contains_key(id) || status.is_undecided());
    let readable = |tree: world::Tree| {
        Vec::from_iter(tree.into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes))))
    };
    assert_eq!((restored, readable(world.files())), (proposals, readable(files)));
}

fn kill(world: &World, event: Event, files_written: usize) {
    let start = world.tree(&world.user);
    run(world, event.clone());
    let undisturbed = (world.proposals(), world.files());
    world.restore(&world.user, &start);
    world.decide_and_die(event, files_written);
    assert_eq!((world.proposals(), world.files()), undisturbed);
}

fn take(world: &mut World, step: Step) {
    world.time += 60_000;
    match step {
        Step::Find { text, kind, host, held } => {
            _ = run(world, found(world, text, kind, host, held))
        }
        Step::Run(command) => _ = run(world, event(world, command)),
        Step::RunAndUndo(command) => run_and_undo(world, event(world, command)),
        Step::Kill(command, files) => kill(world, event(world, command), files),
        Step::TypeLine(file, text) => {
            world.change_by_hand(file, |old| format!("{old}\n* {text}\r\n"))
        }
        Step::Reword(file, from, to) => world.change_by_hand(file, |old| old.replace(&from, &to)),
        Step::EmptyFile(file) => world.change_by_hand(file, |_| String::new()),
        Step::DeleteFolder(index) => {
            let texts = Vec::from_iter(world.tree(&world.home().join("staging")).into_keys());
            if !texts.is_empty() {
                std::fs::remove_dir_all(index.get(&texts).parent().unwrap()).unwrap();
            }
        }
        Step::SwitchBranch => world.switch_branch(),
    }
    let count =
        |wanted| world.proposals().values().filter(|(status, ..)| *status == wanted).count();
    let (pending, waiting) = (count(Status::Pending), count(Status::Waiting));
    assert_eq!(pending, (pending + waiting).min(PENDING_LIMIT));
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_time: 30_000,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_queue_keeps_its_promises(steps in prop::collection::vec(step(), 1..50)) {
        let mut world = World::new();
        steps.into_iter().for_each(|step| take(&mut world, step));
    }
}
