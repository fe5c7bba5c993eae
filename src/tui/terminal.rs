//! Taking the terminal over, lending it out, and giving it back.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::app::Event;

/// Clicks, the wheel and drags. The stock command also asks for every movement, which floods a slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1002l\x1b[?1000l";
/// The longest that lending the terminal waits for the reader to let go of it.
const READ_SLICE: Duration = Duration::from_millis(50);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Safe to call twice, and on a terminal that has gone.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(
            io::stdout(),
            EndSynchronizedUpdate,
            Print(MOUSE_OFF),
            DisableBracketedPaste,
            ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = terminal::disable_raw_mode();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)
}

/// Sleeps until there is something to read, and takes none of it, since the terminal may be on loan.
/// Fails once the terminal has gone.
fn await_input() -> io::Result<()> {
    // The `poll` of macOS does not take terminals. There and on Windows, the reader wakes for each slice.
    #[cfg(target_os = "linux")]
    {
        use rustix::event::{PollFd, PollFlags, poll};
        let input = io::stdin();
        let mut watched = [PollFd::new(&input, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        if watched[0].revents() != PollFlags::IN {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
    }
    Ok(())
}

/// Whoever wants to read the terminal queues at the first lock and then holds the second, so that neither starves.
#[derive(Default)]
struct Turns(Mutex<()>, Mutex<()>);

impl Turns {
    fn with<T>(&self, work: impl FnOnce() -> T) -> T {
        let queued = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _turn = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        drop(queued);
        work()
    }
}

pub struct Screen {
    /// Never dropped: ratatui would print to a terminal that may have gone, and panic.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    turns: Arc<Turns>,
    has_mouse: bool,
}

impl Screen {
    pub fn open(events: Sender<Event>) -> io::Result<Self> {
        let print_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            print_panic(panic);
            std::process::exit(101);
        }));
        #[cfg(unix)]
        {
            use signal_hook::consts::{SIGHUP, SIGTERM, SIGWINCH};
            let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGTERM, SIGWINCH])?;
            let events = events.clone();
            // The next frame measures the terminal for itself.
            let event = |signal: i32| {
                if signal == SIGWINCH {
                    Event::Terminal(event::Event::Resize(0, 0))
                } else {
                    Event::HangUp
                }
            };
            std::thread::spawn(move || {
                signals
                    .forever()
                    .try_for_each(|signal| events.send(event(signal)).ok())
            });
        }
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            io::stdout(),
        )))?;
        let screen = Self {
            terminal: std::mem::ManuallyDrop::new(terminal),
            turns: Arc::default(),
            has_mouse: false,
        };
        take()?;
        let turns = screen.turns.clone();
        std::thread::spawn(move || {
            let next = || turns.with(|| event::poll(READ_SLICE)?.then(event::read).transpose());
            while await_input().is_ok() {
                for read in std::iter::from_fn(|| next().transpose()) {
                    let Ok(event) = read else {
                        return drop(events.send(Event::HangUp));
                    };
                    _ = events.send(Event::Terminal(event));
                }
            }
            _ = events.send(Event::HangUp);
        });
        Ok(screen)
    }

    pub fn draw(&mut self, wants_mouse: bool, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        if std::mem::replace(&mut self.has_mouse, wants_mouse) != wants_mouse {
            queue!(
                self.terminal.backend_mut(),
                Print(if wants_mouse { MOUSE_ON } else { MOUSE_OFF })
            )?;
        }
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(draw)?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// Makes the next frame a whole one. `Terminal::clear` would ask the terminal a question, and wait.
    pub fn repaint(&mut self) -> io::Result<()> {
        self.terminal.swap_buffers();
        queue!(
            self.terminal.backend_mut(),
            terminal::Clear(terminal::ClearType::All)
        )
    }

    /// Nothing of ours reads or writes the terminal while `work` runs.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> (T, io::Result<()>) {
        let (result, retaken) = self.turns.with(|| {
            restore();
            (work(), take())
        });
        self.has_mouse = false;
        (result, retaken.and_then(|()| self.repaint()))
    }

    /// OSC 52 reaches the clipboard of the machine that the user sits at, over SSH too.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        write!(
            self.terminal.backend_mut(),
            "\x1b]52;c;{}\x07",
            BASE64_STANDARD.encode(text)
        )
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}
