//! Draws the review screen.

use hermes_core::text::{one_line, printable, tail};
use hermes_reflect::{Host, Status};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, List, ListItem, ListState, Padding, Paragraph};

use super::state::{Mode, Review};
use hermes_app::render::{self, Text, Tone};

const KEYS: &str = "a approve  r reject  e edit  s scope  h agents  H all  u undo  ? help  q quit";

const HELP: &str = "\
j k ↓ ↑   choose a proposal
space b   scroll its text down, up
a         approve: write it where shown
A         approve, and keep what it opposes
x         also remove your opposite line
r         reject, with a reason
e         edit in $EDITOR; checked again
m         merge it into another
s         scope: project, local, user
h H       choose the agents; take all
t T       trigger: block or remind; drop it
1 to 5    rate
Tab       held or pending proposals
u q       undo the last decision; quit

>         the proposal that is shown
!         it has a warning or a conflict
+         the one that is being merged
Dim lines name the run that found those below.

Any key goes back.";

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dim(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().red(),
        Tone::Warning => Style::new().yellow(),
    }
}

/// Wrapped here and not by the widget, so that scrolling knows where the text ends.
fn lines(text: &Text, width: u16) -> Vec<Line<'static>> {
    let wrapped = text.lines().iter().flat_map(|(tone, line)| {
        let indent = &line[..line.len() - line.trim_start().len()];
        let options = textwrap::Options::new(usize::from(width).max(2)).subsequent_indent(indent);
        textwrap::wrap(line, options)
            .into_iter()
            .map(|part| Line::styled(part.into_owned(), style(*tone)))
    });
    wrapped.collect()
}

pub(super) fn draw(frame: &mut Frame, review: &mut Review) {
    review.replay_current();
    let mut footer = lines(&footer(review, frame.area().width), frame.area().width);
    footer.truncate(usize::from(frame.area().height / 2).max(1));
    let [body, bottom] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(footer.len() as u16)])
            .areas(frame.area());
    let [left, right] =
        Layout::horizontal([Constraint::Length((body.width * 3 / 8).min(48)), Constraint::Fill(1)])
            .areas(body);
    draw_list(frame, left, review);
    draw_detail(frame, right, review);
    frame.render_widget(Paragraph::new(footer), bottom);
}

fn footer(review: &Review, width: u16) -> Text {
    match (&review.mode, &review.message, review.current()) {
        (Mode::Reason(reason), ..) => Text::of(
            Tone::Strong,
            format!("Why? (Enter rejects, Esc cancels) {}▏", tail(reason, usize::from(width) * 2)),
        ),
        (Mode::Merge(id), ..) => Text::of(
            Tone::Strong,
            format!("Choose what to merge {id} into, then press m. Esc cancels."),
        ),
        (Mode::Hosts, _, Some(proposal)) => {
            let choice = |(index, host): (usize, &Host)| {
                format!(
                    "{} [{}] {host}",
                    index + 1,
                    if proposal.hosts.contains(host) { 'x' } else { ' ' }
                )
            };
            Text::of(
                Tone::Strong,
                format!(
                    "{}  Enter",
                    Host::ALL.iter().enumerate().map(choice).collect::<Vec<_>>().join("  ")
                ),
            )
        }
        (_, Some((tone, message)), _) => Text::of(*tone, message),
        _ => Text::of(Tone::Faint, KEYS),
    }
}

fn draw_list(frame: &mut Frame, area: Rect, review: &Review) {
    let (mut items, mut selected) = (Vec::new(), None);
    for (index, proposal) in review.proposals.iter().enumerate() {
        if index == 0 || review.proposals[index - 1].batch != proposal.batch {
            items.push(ListItem::new(printable(&proposal.batch).into_owned()).dim());
        }
        if index == review.selected {
            selected = Some(items.len());
        }
        let needs_care = proposal.status == Status::Stale
            || proposal.conflict.is_some()
            || !proposal.warnings.is_empty();
        let mark = match &review.mode {
            Mode::Merge(id) if *id == proposal.id => '+',
            _ if needs_care => '!',
            _ => ' ',
        };
        items.push(ListItem::new(format!("{mark}{}", one_line(&printable(&proposal.title)))));
    }
    let block = Block::bordered().title(format!(
        " {} {} ",
        review.proposals.len(),
        if review.shows_held { "held" } else { "pending" }
    ));
    let list = List::new(items)
        .block(block)
        .highlight_symbol(">")
        .highlight_style(Style::new().reversed());
    frame.render_stateful_widget(list, area, &mut ListState::default().with_selected(selected));
}

fn draw_detail(frame: &mut Frame, area: Rect, review: &mut Review) {
    let block = Block::bordered().padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let text = match (&review.mode, review.current()) {
        (Mode::Help, _) => Text::of(Tone::Plain, HELP),
        (_, Some(proposal)) => render::proposal(proposal, usize::from(inner.width).max(8)),
        (_, None) if review.shows_held => {
            Text::of(Tone::Plain, "No proposals are held.\n\nTab goes back.")
        }
        (_, None) => Text::of(
            Tone::Plain,
            "Nothing is left to review.\n\n`hermes-reflect batch` looks for more.",
        ),
    };
    let mut lines = lines(&text, inner.width);
    let hidden = lines.len().saturating_sub(usize::from(inner.height));
    review.scroll = review.scroll.min(hidden);
    let block = if review.scroll < hidden {
        block.title_bottom(Line::from(" space: more ").right_aligned())
    } else {
        block
    };
    frame.render_widget(Paragraph::new(lines.split_off(review.scroll)).block(block), area);
}
