//! Groups a collection's files into prompts, and gives each a name that tells it from the others.

use rustc_hash::FxHashMap;

use super::ending_length;

/// The names that say what kind of file it is, and leave it to the folder to say which.
const GENERIC_NAMES: [&str; 9] = [
    "system",
    "user",
    "skill",
    "prompt",
    "template",
    "instructions",
    "index",
    "agents",
    "claude",
];

/// Two files of these names in one folder are one prompt, with these roles.
pub const SYSTEM_FILE: &str = "system.md";
pub const USER_FILE: &str = "user.md";

/// One prompt of a collection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The file that it goes by.
    pub file: String,
    /// The `user.md` that goes with it, if `file` is a `system.md`.
    pub user_file: Option<String>,
    pub name: String,
}

impl Member {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.file).chain(&self.user_file)
    }
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Whether these are a `system.md` and the `user.md` beside it.
pub fn is_pair(system: &str, user: &str) -> bool {
    let (system, user) = (folder_and_name(system), folder_and_name(user));
    system.0 == user.0
        && system.1.eq_ignore_ascii_case(SYSTEM_FILE)
        && user.1.eq_ignore_ascii_case(USER_FILE)
}

fn without_ending(path: &str) -> &str {
    let (_, name) = folder_and_name(path);
    &path[..path.len() - ending_length(name).unwrap_or(0)]
}

/// The path without its ending, and without the file's name if that is generic.
fn telling_path(path: &str) -> &str {
    let path = without_ending(path);
    match path.rsplit_once('/') {
        Some((folder, name)) if GENERIC_NAMES.contains(&&*name.to_lowercase()) => folder,
        _ => path,
    }
}

/// What a prompt file is called when it stands alone: `review` for `review.md` and for `review/SKILL.md`.
pub fn own_name(path: &str) -> &str {
    last_parts(telling_path(path), 1)
}

fn last_parts(path: &str, count: usize) -> &str {
    match path.rmatch_indices('/').nth(count - 1) {
        Some((slash, _)) => &path[slash + 1..],
        None => path,
    }
}

/// The prompts that these files make, in their order.
pub fn members(files: &[String]) -> Vec<Member> {
    let mut systems = FxHashMap::default();
    let mut users = FxHashMap::default();
    for file in files {
        let (folder, name) = folder_and_name(file);
        if name.eq_ignore_ascii_case(SYSTEM_FILE) {
            systems.insert(folder, file);
        } else if name.eq_ignore_ascii_case(USER_FILE) {
            users.insert(folder, file);
        }
    }

    let mut members = Vec::with_capacity(files.len());
    for file in files {
        let (folder, _) = folder_and_name(file);
        let user_file = users.get(folder).copied();
        let system_file = systems.get(folder).copied();
        if user_file == Some(file) && system_file.is_some() {
            continue;
        }
        members.push(Member {
            file: file.clone(),
            user_file: user_file.filter(|_| system_file == Some(file)).cloned(),
            name: String::new(),
        });
    }

    give_names(&mut members);
    members
}

/// Each gets the shortest end of its path that no other has.
fn give_names(members: &mut [Member]) {
    let mut unnamed: Vec<usize> = (0..members.len()).collect();
    let depths = members.iter().map(|each| each.file.split('/').count());

    for parts in 1..=depths.max().unwrap_or(0) {
        let mut namesakes: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for index in unnamed.drain(..) {
            let name = last_parts(telling_path(&members[index].file), parts);
            namesakes.entry(name.to_owned()).or_default().push(index);
        }

        for (name, indices) in namesakes {
            match indices[..] {
                [only] => members[only].name = name,
                _ => unnamed.extend(indices),
            }
        }
    }

    // These differ in their endings alone.
    for index in unnamed {
        members[index].name = members[index].file.clone();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_tell_prompts_apart() {
        let cases = [
            ("a.md b/c.j2", "a c"),
            ("p/a/system.md p/a/user.md p/b/system.md", "a+user b"),
            ("p/a/SYSTEM.MD p/a/user.md p/a/more.md", "a+user more"),
            ("a/user.md b/SKILL.md SKILL.md", "a b SKILL"),
            (
                "x/refs/api.md y/refs/api.md y/b.md",
                "x/refs/api y/refs/api b",
            ),
            ("a.j2 a.md b/a.md", "a.j2 a.md b/a"),
        ];

        for (files, expected) in cases {
            let files: Vec<String> = files.split(' ').map(str::to_owned).collect();
            let mut names = Vec::new();
            for member in super::members(&files) {
                let mark = member.user_file.map_or("", |_| "+user");
                names.push(member.name + mark);
            }
            assert_eq!(names.join(" "), expected);
        }
    }
}
