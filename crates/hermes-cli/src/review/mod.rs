//! `review`: owns the terminal, and gives it back however the screen ends.

mod screen;
mod state;
#[cfg(test)]
mod tests;

use std::io::{self, IsTerminal};
use std::time::Duration;

use hermes_reflect::Engine;
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use ratatui::crossterm::{cursor, execute, terminal};

use self::state::{Next, Review};
use crate::{Failure, Surroundings, editor};

/// How often a signal is looked for.
const TICK: Duration = Duration::from_millis(200);

/// The terminal in raw mode, until this is dropped; a panic drops it too.
struct Screen(DefaultTerminal);

impl Screen {
    fn enter() -> io::Result<Self> {
        let screen = Self(ratatui::Terminal::new(CrosstermBackend::new(io::stdout()))?);
        terminal::enable_raw_mode()?;
        // Pasted text must not be taken for keys that approve.
        execute!(
            io::stdout(),
            terminal::EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All)
        )?;
        let _ = execute!(io::stdout(), event::EnableBracketedPaste);
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), event::DisableBracketedPaste);
        let _ = execute!(io::stdout(), terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

pub(crate) fn run(engine: &Engine, surroundings: &Surroundings) -> Result<(), Failure> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        let hint = "Use `hermes-reflect list`, then `show`, `approve` and `reject`.";
        return Err(Failure::new("no_terminal", "review needs a terminal", hint));
    }
    let mut review = Review::new(engine)?;
    let mut screen = Screen::enter()?;
    while !surroundings.cancel.is_cancelled() {
        screen.0.draw(|frame| screen::draw(frame, &mut review))?;
        if !event::poll(TICK)? {
            continue;
        }
        let next = match event::read()? {
            Event::Key(key) if key.kind == KeyEventKind::Press => review.press(key),
            Event::Paste(text) => review.paste(&text),
            _ => Next::Stay,
        };
        match next {
            Next::Stay => {}
            Next::Quit => return Ok(()),
            Next::Edit(path) => {
                drop(screen);
                let outcome = editor::edit(&path, surroundings);
                screen = Screen::enter()?;
                review.edited(outcome);
            }
        }
    }
    Err(Failure::interrupted())
}
