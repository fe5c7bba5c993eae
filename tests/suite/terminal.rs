//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::sandbox::{BINARY, Sandbox};

/// This decides only how long a failing test takes to fail.
pub const PATIENCE: Duration = Duration::from_secs(20);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub parser: vt100::Parser,
    /// Every byte that the program has written.
    pub written: Vec<u8>,
    device: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
}

impl Terminal {
    pub fn start(sandbox: &Sandbox, size: (u16, u16), arguments: &[&str]) -> Self {
        Self::start_with(sandbox, size, arguments, &[])
    }

    pub fn start_with(
        sandbox: &Sandbox,
        size: (u16, u16),
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Self {
        let pair = native_pty_system().openpty(pty_size(size)).unwrap();

        let mut command = CommandBuilder::new(BINARY);
        command.args(arguments);
        command.cwd(sandbox.path(""));
        command.env_clear();
        for (name, value) in sandbox.environment() {
            command.env(name, value);
        }
        for (name, value) in variables {
            command.env(name, value);
        }

        let output = read_in_background(pair.master.try_clone_reader().unwrap());
        let (columns, rows) = size;
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            parser: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            written: Vec::new(),
            keyboard: pair.master.take_writer().unwrap(),
            device: pair.master,
            output,
        }
    }

    pub fn resize(&mut self, size: (u16, u16)) -> &mut Self {
        self.device.resize(pty_size(size)).unwrap();
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}:\n{}",
                self.screen()
            );
            // What is awaited may be a file, which makes no output.
            if let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(20)) {
                self.parser.process(&bytes);
                self.written.extend(bytes);
            }
        }
        self
    }

    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.screen().contains(text))
    }
}

fn pty_size((cols, rows): (u16, u16)) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

fn read_in_background(mut reader: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            _ = sender.send(buffer[..count].to_vec());
        }
    });
    receiver
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
    }
}
