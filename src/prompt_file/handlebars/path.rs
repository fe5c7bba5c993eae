//! A Handlebars path, such as `../trip.stops.[0]` or `@index`.

#[derive(Debug, PartialEq, Eq)]
pub enum PathStart {
    /// A bare name, which may be a block's own name for a value.
    Name,
    /// `this`, or so many blocks further out.
    Outward(usize),
    /// `@root`.
    Root,
    /// `@index` and the like, of the loop so many further out.
    Loop(usize),
}

pub struct ValuePath<'p> {
    pub start: PathStart,
    pub keys: Vec<&'p str>,
}

impl<'p> ValuePath<'p> {
    pub fn parse(path: &'p str) -> Self {
        let mut rest = path.trim_start_matches('@');
        let mut levels = 0;
        while let Some(after) = rest.strip_prefix("../") {
            rest = after;
            levels += 1;
        }
        let says_this = rest.starts_with("./") || rest.split(['.', '/']).next() == Some("this");

        let mut keys = Vec::new();
        while !rest.is_empty() {
            let (key, after) = match rest.strip_prefix('[') {
                Some(bracketed) => bracketed.split_once(']').unwrap_or((bracketed, "")),
                None => rest.split_once(['.', '/']).unwrap_or((rest, "")),
            };
            if !matches!(key, "" | "this") {
                keys.push(key);
            }
            rest = after;
        }

        let start = if path.starts_with('@') && keys.first() == Some(&"root") {
            keys.remove(0);
            PathStart::Root
        } else if path.starts_with('@') {
            PathStart::Loop(levels)
        } else if levels > 0 || says_this {
            PathStart::Outward(levels)
        } else {
            PathStart::Name
        };
        Self { start, keys }
    }
}
