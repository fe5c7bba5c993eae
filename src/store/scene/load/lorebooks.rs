//! Loads the lorebooks that count for the present speaker.

use std::path::Path;
use std::sync::Arc;

use super::SceneLoader;
use crate::formats::sillytavern::lorebook::read_lorebook;
use crate::model::{BookScope, Lorebook, ProblemCode, Scene};
use crate::store::entries::{BookPlace, book_notices};
use crate::store::files::{FileError, stem};

type Books = Vec<(BookScope, Arc<Lorebook>)>;

impl SceneLoader<'_> {
    /// `card_path` is the speaker's.
    pub(super) fn load_lorebooks(
        &mut self,
        scene: &Scene,
        card_path: Option<&Path>,
    ) -> Result<Books, FileError> {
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
                card.embedded_book.as_ref().zip(card_path),
            )?;
        }
        for name in settings.extra_books(&card.key) {
            self.link(&mut books, BookScope::Character, &name, None)?;
        }
        Ok(books)
    }

    /// Adds a book by its name, unless it is there already. `embedded`, with its card's path, serves where there is no file.
    fn link(
        &mut self,
        books: &mut Books,
        scope: BookScope,
        name: &str,
        embedded: Option<(&Arc<Lorebook>, &Path)>,
    ) -> Result<(), FileError> {
        if books.iter().any(|(_, book)| book.name == name) {
            return Ok(());
        }

        match (
            self.tavern.file("worlds", &format!("{name}.json")),
            embedded,
        ) {
            (Some(path), _) if path.is_file() => books.push((scope, self.read_book(&path)?)),
            (_, Some((book, card))) => {
                self.note_book(BookPlace::in_card(card), book);
                books.push((scope, book.clone()));
            }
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
        let bytes = self.files.unsaved.read(path)?;
        let (book, layout) = read_lorebook(&bytes, &stem(path)).map_err(FileError::of(path))?;

        self.note_book(BookPlace::in_own_file(path, layout), &book);
        Ok(Arc::new(book))
    }

    fn note_book(&mut self, place: BookPlace, book: &Lorebook) {
        self.notices.extend(book_notices(&place.path, book));
        self.places.books.push(place);
    }
}
