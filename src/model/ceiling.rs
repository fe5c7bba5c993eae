//! The most that a request may weigh, in tokens or in money.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ceiling {
    Tokens(usize),
    /// What it may cost to send once, without the reply.
    Dollars(f64),
}

impl FromStr for Ceiling {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let written = written.trim().to_ascii_lowercase();
        // A shell takes `$0` for its own name, so money has a second spelling.
        let money = written.strip_prefix('$').or(written.strip_suffix("usd"));

        let ceiling = if let Some(dollars) = money {
            decimal(dollars).map(Self::Dollars)
        } else if let Some(thousands) = written.strip_suffix('k') {
            decimal(thousands).map(|number| Self::Tokens((number * 1e3).round() as usize))
        } else if let Some(millions) = written.strip_suffix('m') {
            decimal(millions).map(|number| Self::Tokens((number * 1e6).round() as usize))
        } else {
            written.parse().ok().map(Self::Tokens)
        };
        ceiling.ok_or("write it in tokens, as in 4000 or 4k, or in money, as in $0.01 or 0.01usd")
    }
}

fn decimal(written: &str) -> Option<f64> {
    let written = written.trim();
    if !written.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return None;
    }
    written.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::Ceiling::{Dollars, Tokens};

    #[test]
    fn it_is_written_in_tokens_or_money() {
        let cases = [
            ("4000", Some(Tokens(4000))),
            ("4k", Some(Tokens(4000))),
            ("1.1K", Some(Tokens(1100))),
            ("0.5m", Some(Tokens(500_000))),
            ("$0.01", Some(Dollars(0.01))),
            ("2 USD", Some(Dollars(2.0))),
            ("0.01", None),
            ("-1k", None),
            ("$inf", None),
            ("k", None),
        ];
        for (written, expected) in cases {
            assert_eq!(written.parse().ok(), expected, "{written}");
        }
    }
}
