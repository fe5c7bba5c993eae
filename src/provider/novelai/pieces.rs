//! Takes assembled messages apart by source, and says what each piece is to NovelAI.

use crate::assemble::{
    EXAMPLE_ASSISTANT, EXAMPLE_USER, Message, MessagePart, MessageRole, RowCategory, row_categories,
};
use crate::model::{
    CardField, Category, Generation, Item, Kind, Marker, Origin, Position, Source, Text,
};
use crate::provider::{RequestInput, reshape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    Personality,
    Memory,
    /// A turn of example dialogue.
    Example,
    History,
    /// The start of the reply.
    Prefill,
    /// The prompt has no place for it.
    Excluded,
}

/// A text that is kept or dropped as a whole.
pub struct Piece {
    /// What a snapshot calls it.
    pub id: String,
    pub kind: PieceKind,
    pub origin: Origin,
    /// A turn has its speaker's name in front.
    pub text: Text,
    pub is_reply: bool,
}

pub fn from_messages(input: RequestInput, messages: Vec<Message>) -> Vec<Piece> {
    let items = input.preset.items.iter().zip(row_categories(input.preset));
    let mut splitter = PieceSplitter {
        input,
        row_kinds: items.map(|(item, row)| kind_of_item(item, row)).collect(),
        examples: 0,
    };

    let mut pieces = Vec::new();
    for message in messages {
        let text = Text::join(message.parts.iter().filter_map(MessagePart::text), "");
        // Only turns and examples have names.
        if message.name.is_some() {
            pieces.extend(splitter.turn(message, text));
        } else {
            pieces.extend(splitter.split(&text, false));
        }
    }

    // A reply that is being continued becomes the start of the new one.
    if input.assembly.generation == Generation::Continue
        && let Some(last) = pieces
            .iter_mut()
            .rfind(|piece| piece.kind == PieceKind::History)
        && last.is_reply
    {
        last.kind = PieceKind::Prefill;
    }
    pieces.extend(splitter.split(&input.assembly.prefill, true));
    pieces
}

/// What an item's own text is.
fn kind_of_item(item: &Item, row: RowCategory) -> PieceKind {
    use Marker::{ChatHistory, DialogueExamples, WorldInfoAfter, WorldInfoBefore};

    // The prompt has its own headings in place of the words that frame these.
    let has_own_heading = matches!(
        item.kind,
        Kind::Marker(ChatHistory | DialogueExamples | WorldInfoBefore | WorldInfoAfter)
    );
    if has_own_heading && item.category.is_none() {
        return PieceKind::Excluded;
    }

    match row.named.unwrap_or(row.implied) {
        Category::Participants => PieceKind::Personality,
        Category::Memories => PieceKind::Memory,
        _ => PieceKind::Excluded,
    }
}

struct PieceSplitter<'a> {
    input: RequestInput<'a>,
    /// What the own text of each row of the tree is.
    row_kinds: Vec<PieceKind>,
    /// How many example turns there have been.
    examples: usize,
}

impl PieceSplitter<'_> {
    /// A turn of the chat or of an example, whose parts come to `text`.
    fn turn(&mut self, mut message: Message, text: Text) -> Option<Piece> {
        let origin = origin_of_speech(&text).or(message.origin())?;
        let name = message.name.clone()?;
        let is_example = message.role == MessageRole::System
            && matches!(&*name, EXAMPLE_USER | EXAMPLE_ASSISTANT);
        let is_reply =
            message.role == MessageRole::Assistant || (is_example && name == EXAMPLE_ASSISTANT);

        let (id, mut kind) = if is_example {
            self.examples += 1;
            (format!("example:{}", self.examples), PieceKind::Example)
        } else {
            (self.id_of_source(origin.source), PieceKind::History)
        };
        if text.trim().is_empty() {
            kind = PieceKind::Excluded;
        }

        message.set_text(text);
        reshape::label_example(&mut message, self.input.scene);
        if message.role != MessageRole::System && !name.is_empty() {
            reshape::label(&mut message, &name);
        }
        let text = std::mem::take(message.parts[0].text_mut()?);

        Some(Piece {
            id,
            kind,
            origin,
            text,
            is_reply,
        })
    }

    /// One piece for each run of spans that belong together.
    fn split(&self, text: &Text, is_prefill: bool) -> Vec<Piece> {
        let host = text
            .spans()
            .map(|(_, origin)| origin)
            .find(|&origin| self.kind_of_row(origin) != PieceKind::Excluded);

        let mut pieces: Vec<Piece> = Vec::new();
        for (range, origin) in text.spans() {
            let (origin, kind) = self.classify(origin, host, pieces.last(), is_prefill);
            let id = self.id_of_piece(origin, kind);
            match pieces.last_mut() {
                Some(last) if last.id == id => last.text.append_range(text, range),
                _ => pieces.push(Piece {
                    id,
                    kind,
                    origin,
                    text: text.slice(range),
                    is_reply: kind == PieceKind::Prefill,
                }),
            }
        }

        for piece in &mut pieces {
            if piece.kind != PieceKind::Prefill {
                piece.text = std::mem::take(&mut piece.text).trimmed();
            }
        }
        pieces.retain(|piece| !piece.text.is_empty());
        pieces
    }

    /// Whose a span counts as, and what it is. `host` is the first span of its message whose row is admitted.
    fn classify(
        &self,
        origin: Origin,
        host: Option<Origin>,
        previous: Option<&Piece>,
        is_prefill: bool,
    ) -> (Origin, PieceKind) {
        use CardField::{Description, Persona, Personality, Scenario};

        match (origin.source, previous) {
            (Source::Lore(_), _) => return (origin, PieceKind::Memory),
            (Source::Script(_), Some(previous)) => return (previous.origin, previous.kind),
            (Source::ReplyPrefix, _) => return (origin, PieceKind::Prefill),
            (Source::Setting(_), _) if is_prefill => return (origin, PieceKind::Prefill),
            _ => {}
        }

        // Prompts share a message only inside the chat. Elsewhere, another's text came through a macro.
        if let Some(host) = host
            && !self.is_in_chat(origin)
        {
            return (host, self.kind_of_row(host));
        }

        match origin.source {
            Source::Card(Description | Personality | Scenario | Persona) => {
                (origin, PieceKind::Personality)
            }
            _ => (origin, self.kind_of_row(origin)),
        }
    }

    fn is_in_chat(&self, origin: Origin) -> bool {
        let Some(row) = origin.item else {
            return false;
        };
        let item = &self.input.preset.items[row];
        item.position == Position::InChat || item.is_history()
    }

    fn kind_of_row(&self, origin: Origin) -> PieceKind {
        match origin.item {
            Some(row) => self.row_kinds[row],
            None => PieceKind::Excluded,
        }
    }

    /// A text that its row let in goes by the row's id. Each lorebook entry has its own.
    fn id_of_piece(&self, origin: Origin, kind: PieceKind) -> String {
        if let Some(row) = origin.item
            && kind == self.row_kinds[row]
            && kind != PieceKind::Excluded
            && !matches!(origin.source, Source::Lore(_))
        {
            self.id_of_source(Source::Item(row))
        } else {
            self.id_of_source(origin.source)
        }
    }

    fn id_of_source(&self, source: Source) -> String {
        let RequestInput {
            preset,
            scene,
            assembly,
            ..
        } = self.input;
        match source {
            Source::Item(index) => preset.items[index].id.to_string(),
            Source::Card(field) => format!("card:{}", field.label()),
            Source::Chat(index) => format!("chat:{index}"),
            Source::Lore(index) => {
                let row = &assembly.ledger.lore[index];
                format!("lore:{}:{}", row.book.name, row.entry().uid)
            }
            Source::Inject(index) => format!("inject:{}", scene.chat.metadata.injects[index].name),
            Source::Setting(setting) => format!("setting:{}", setting.key().1),
            Source::Script(index) => format!("script:{}", assembly.ledger.scripts[index].0),
            Source::Input => "input".to_owned(),
            Source::Note => "note".to_owned(),
            Source::ReplyPrefix => "reply-prefix".to_owned(),
            Source::StopStrings | Source::Placeholder => "placeholder".to_owned(),
        }
    }
}

/// The origin of the first words that a speaker wrote, as opposed to what a script or a macro put there.
fn origin_of_speech(text: &Text) -> Option<Origin> {
    text.spans().map(|(_, origin)| origin).find(|origin| {
        matches!(
            origin.source,
            Source::Chat(_) | Source::Input | Source::Card(CardField::Greeting(_))
        )
    })
}
