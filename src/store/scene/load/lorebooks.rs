//! Loads the lorebooks that count for the present speaker.

use std::path::Path;
use std::sync::Arc;

use super::SceneLoader;
use crate::formats::sillytavern::read_lorebook;
use crate::model::{BookScope, Lorebook, ProblemCode, Scene};
use crate::store::files::{FileError, read_text, stem};

type Books = Vec<(BookScope, Arc<Lorebook>)>;

impl SceneLoader<'_> {
    pub(super) fn load_lorebooks(&mut self, scene: &Scene) -> Result<Books, FileError> {
        let mut books = Books::new();
        for given in &self.files.lorebooks {
            let path = self.tavern.resolve(given, "worlds")?;
            books.push((BookScope::Global, self.read_book(&path)?));
        }

        let settings = &self.tavern.settings;
        for name in settings.global_books() {
            self.link(&mut books, BookScope::Global, &name, None)?;
        }
        if let Some(name) = &scene.chat.metadata.lorebook {
            self.link(&mut books, BookScope::Chat, name, None)?;
        }
        if let Some(name) = &scene.profile.persona.lorebook {
            self.link(&mut books, BookScope::Persona, name, None)?;
        }

        let Some(card) = scene.card() else {
            return Ok(books);
        };
        if card.linked_book.is_some() || card.embedded_book.is_some() {
            let name = card.linked_book.as_deref().unwrap_or("");
            self.link(
                &mut books,
                BookScope::Character,
                name,
                card.embedded_book.as_ref(),
            )?;
        }
        for name in settings.extra_books(&card.key) {
            self.link(&mut books, BookScope::Character, &name, None)?;
        }
        Ok(books)
    }

    /// Adds a book by its name, unless it is there already. `embedded` serves where there is no file.
    fn link(
        &mut self,
        books: &mut Books,
        scope: BookScope,
        name: &str,
        embedded: Option<&Arc<Lorebook>>,
    ) -> Result<(), FileError> {
        if books.iter().any(|(_, book)| book.name == name) {
            return Ok(());
        }

        match (
            self.tavern.file("worlds", &format!("{name}.json")),
            embedded,
        ) {
            (Some(path), _) if path.is_file() => books.push((scope, self.read_book(&path)?)),
            (_, Some(book)) => books.push((scope, book.clone())),
            (path, None) => {
                self.paths.extend(path);
                let message = format!(
                    "the lorebook \"{name}\" is linked but was not found; add --tavern or --lorebook"
                );
                self.notice(ProblemCode::MissingFile, message);
            }
        }
        Ok(())
    }

    fn read_book(&mut self, path: &Path) -> Result<Arc<Lorebook>, FileError> {
        self.follow(path);
        let book =
            read_lorebook(&read_text(path)?.text, &stem(path)).map_err(FileError::of(path))?;
        Ok(Arc::new(book))
    }
}
