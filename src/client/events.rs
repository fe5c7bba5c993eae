//! Splits a stream into server-sent events, as the HTML standard defines them.

use std::io::{self, BufRead};

#[derive(Debug, Default, PartialEq)]
pub struct ServerEvent {
    pub name: String,
    pub data: String,
    /// The stream ended before the blank line that ends an event.
    pub is_unfinished: bool,
}

pub struct EventReader<'a> {
    input: &'a mut dyn BufRead,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    is_after_cr: bool,
}

impl<'a> EventReader<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Self {
        Self {
            input,
            is_after_cr: false,
        }
    }

    /// Returns each event as soon as it is whole, and `None` at the end.
    pub fn next_event(&mut self) -> io::Result<Option<ServerEvent>> {
        let mut event = ServerEvent::default();
        while let Some(line) = self.next_line()? {
            if line.is_empty() {
                if !event.data.trim().is_empty() {
                    return Ok(Some(event));
                }
                event = ServerEvent::default();
            }

            let (field, value) = line.split_once(':').unwrap_or((&line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "event" => value.clone_into(&mut event.name),
                "data" if event.data.is_empty() => event.data += value,
                "data" => event.data.extend(["\n", value]),
                // Older versions of llama.cpp report a failure in a field of their own.
                "error" => (event.name, event.data) = (field.to_owned(), value.to_owned()),
                _ => {}
            }
        }

        event.is_unfinished = true;
        Ok(Some(event).filter(|event| !event.data.trim().is_empty()))
    }

    /// A line ends in LF, CRLF or CR. It is decoded whole, so a character may arrive in parts.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        loop {
            let bytes = self.input.fill_buf()?;
            let Some(&first) = bytes.first() else {
                if line.is_empty() {
                    return Ok(None);
                }
                break;
            };
            if std::mem::take(&mut self.is_after_cr) && first == b'\n' {
                self.input.consume(1);
                continue;
            }

            let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) else {
                let length = bytes.len();
                line.extend_from_slice(bytes);
                self.input.consume(length);
                continue;
            };
            line.extend_from_slice(&bytes[..end]);
            self.is_after_cr = bytes[end] == b'\r';
            self.input.consume(end + 1);
            break;
        }
        Ok(Some(String::from_utf8_lossy(&line).into_owned()))
    }
}
