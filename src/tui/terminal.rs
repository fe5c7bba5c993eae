//! Taking the terminal over, lending it out, and giving it back.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::app::Event;
use super::input::bursts;

/// Clicks, the wheel and drags. The stock command also asks for every movement, which floods a slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1002l\x1b[?1000l";
/// On Windows, keys that follow each other within this time are taken together, since they may be a paste.
const BURST_GAP: Duration = Duration::from_millis(3);
/// The longest that lending the terminal waits for the reader to let go of it.
const READ_SLICE: Duration = Duration::from_millis(50);

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Gives the terminal back. It is safe to call this twice, and on a terminal that has gone.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = set_mouse(&mut io::stdout(), false);
        _ = execute!(
            io::stdout(),
            EndSynchronizedUpdate,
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
    execute!(io::stdout(), EnterAlternateScreen)?;

    // crossterm reads Windows' console as keys alone, and would not know a paste by its brackets.
    if cfg!(windows) {
        return Ok(());
    }
    execute!(io::stdout(), EnableBracketedPaste)
}

/// Windows' console reports the mouse only after a call of its API, which crossterm's own commands make.
fn set_mouse(output: &mut impl Write, is_on: bool) -> io::Result<()> {
    match (cfg!(windows), is_on) {
        (true, true) => queue!(output, EnableMouseCapture),
        (true, false) => queue!(output, DisableMouseCapture),
        (false, true) => queue!(output, Print(MOUSE_ON)),
        (false, false) => queue!(output, Print(MOUSE_OFF)),
    }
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
struct FairLock {
    queue: Mutex<()>,
    turn: Mutex<()>,
}

impl FairLock {
    fn with<T>(&self, work: impl FnOnce() -> T) -> T {
        let queued = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        drop(queued);
        work()
    }
}

/// Sleeps until there is input, and sends all of it on. Fails once the terminal has gone.
fn forward_input(reading: &FairLock, events: &Sender<Event>) -> io::Result<()> {
    await_input()?;
    loop {
        let read = reading.with(read_events)?;
        if read.is_empty() {
            return Ok(());
        }
        for event in read {
            _ = events.send(Event::Terminal(event));
        }
    }
}

/// The next event, if one comes soon. On Windows, it is all that come at once.
fn read_events() -> io::Result<Vec<event::Event>> {
    if !event::poll(READ_SLICE)? {
        return Ok(Vec::new());
    }
    let mut read = vec![event::read()?];
    if !cfg!(windows) {
        return Ok(read);
    }

    while event::poll(BURST_GAP)? {
        read.push(event::read()?);
    }
    Ok(bursts::with_paste(read))
}

#[cfg(unix)]
fn forward_signals(events: Sender<Event>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM, SIGWINCH])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let event = match signal {
                // The next frame measures the terminal for itself.
                SIGWINCH => Event::Terminal(event::Event::Resize(0, 0)),
                // While the terminal is on loan, Ctrl-C is meant for whoever has it.
                SIGINT if !IS_TAKEN.load(Ordering::SeqCst) => continue,
                _ => Event::HangUp,
            };
            if events.send(event).is_err() {
                return;
            }
        }
    });
    Ok(())
}

/// A panic on any thread ends the program, and its message must be readable.
fn restore_on_panic() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        print_panic(panic);
        std::process::exit(101);
    }));
}

pub struct Screen {
    /// This is never dropped: ratatui would print to a terminal that may have gone, and panic.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    reading: Arc<FairLock>,
    has_mouse: bool,
}

impl Screen {
    /// Takes the terminal over. From then on, its input and the signals that concern it are sent to `events`.
    pub fn open(events: Sender<Event>) -> io::Result<Self> {
        restore_on_panic();
        #[cfg(unix)]
        forward_signals(events.clone())?;

        let output = BufWriter::with_capacity(1 << 16, io::stdout());
        let terminal = Terminal::new(CrosstermBackend::new(output))?;
        let screen = Self {
            terminal: std::mem::ManuallyDrop::new(terminal),
            reading: Arc::default(),
            has_mouse: false,
        };
        take()?;

        let reading = screen.reading.clone();
        std::thread::spawn(move || {
            while forward_input(&reading, &events).is_ok() {}
            _ = events.send(Event::HangUp);
        });
        Ok(screen)
    }

    pub fn draw(&mut self, wants_mouse: bool, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        if self.has_mouse != wants_mouse {
            self.has_mouse = wants_mouse;
            set_mouse(self.terminal.backend_mut(), wants_mouse)?;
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
        let (result, retaken) = self.reading.with(|| {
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
