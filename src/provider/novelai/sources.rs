//! Takes assembled messages apart by source, and says what each is to NovelAI.

use std::sync::Arc;

use super::super::{RequestInput, reshape};
use crate::assemble::{Message, MessagePart, MessageRole, RowCategory, row_categories};
use crate::model::{
    CardField, Category, Generation, Item, Kind, Marker, Origin, Position, Preset, Source, Text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Personality,
    Memory,
    Sample,
    History,
    /// The start of the reply.
    Prefill,
    Excluded,
}

#[derive(Clone)]
pub struct Piece {
    pub id: String,
    pub sort: Sort,
    pub origin: Origin,
    /// A turn has its speaker's name in front.
    pub text: Text,
    pub is_reply: bool,
}

pub fn sort(order: RequestInput, messages: Vec<Message>) -> Vec<Piece> {
    let (mut pieces, mut samples) = (Vec::new(), 0);
    let rows = sorts_of_rows(order.preset);
    for mut message in messages {
        let text = Text::join(message.parts.iter().filter_map(MessagePart::text), "");
        let is_own = |origin: &Origin| {
            matches!(
                origin.source,
                Source::Chat(_) | Source::Input | Source::Card(CardField::Greeting(_))
            )
        };
        let Some(origin) = text
            .spans()
            .map(|(_, origin)| origin)
            .find(is_own)
            .or(message.origin())
        else {
            continue;
        };
        // Only turns and examples have names.
        let Some(name) = message.name.clone() else {
            pieces.extend(taken_apart(order, &rows, &text));
            continue;
        };
        let is_sample = message.role == MessageRole::System
            && matches!(&*name, "example_user" | "example_assistant");
        let is_reply =
            message.role == MessageRole::Assistant || (is_sample && name == "example_assistant");
        let is_blank = text.trim().is_empty();
        message.parts = Message::new(MessageRole::User, text).parts;
        reshape::label_example(&mut message, order.scene);
        if message.role != MessageRole::System && !name.is_empty() {
            reshape::label(&mut message, &name);
        }
        samples += usize::from(is_sample);
        let (id, sort) = if is_sample {
            (format!("example:{samples}"), Sort::Sample)
        } else {
            (id(order, origin), Sort::History)
        };
        let text = message.parts[0].text().cloned().unwrap_or_default();
        pieces.push(Piece {
            id,
            sort: if is_blank { Sort::Excluded } else { sort },
            origin,
            text,
            is_reply,
        });
    }
    let continued = pieces.iter_mut().rfind(|piece| piece.sort == Sort::History);
    if let Some(last) =
        continued.filter(|last| order.assembly.generation == Generation::Continue && last.is_reply)
    {
        last.sort = Sort::Prefill;
    }
    pieces.extend(taken_apart(order, &rows, &order.assembly.prefill));
    pieces
}

/// What each row's own text is.
fn sorts_of_rows(preset: &Preset) -> Vec<Sort> {
    use Marker::{ChatHistory, DialogueExamples, WorldInfoAfter, WorldInfoBefore};
    let sort = |(item, row): (&Arc<Item>, RowCategory)| match (
        &item.kind,
        row.named.unwrap_or(row.implied),
    ) {
        // The layout has its own headings in place of the words that frame these.
        (Kind::Marker(ChatHistory | DialogueExamples | WorldInfoBefore | WorldInfoAfter), _)
            if item.category.is_none() =>
        {
            Sort::Excluded
        }
        (_, Category::Participants) => Sort::Personality,
        (_, Category::Memories) => Sort::Memory,
        _ => Sort::Excluded,
    };
    preset
        .items
        .iter()
        .zip(row_categories(preset))
        .map(sort)
        .collect()
}

fn taken_apart(order: RequestInput, rows: &[Sort], text: &Text) -> Vec<Piece> {
    let of_row = |origin: &Origin| origin.item.map_or(Sort::Excluded, |row| rows[row]);
    let host = text
        .spans()
        .map(|(_, origin)| origin)
        .find(|origin| of_row(origin) != Sort::Excluded);
    let mut pieces: Vec<Piece> = Vec::new();
    for (range, origin) in text.spans() {
        // Prompts share a message only inside the chat. Elsewhere, another's text came through a macro.
        let is_apart = origin.item.is_some_and(|row| {
            let item = &order.preset.items[row];
            item.position == Position::InChat || item.is_history()
        });
        let (origin, sort) = match (origin.source, host, pieces.last()) {
            (Source::Lore(_), ..) => (origin, Sort::Memory),
            (Source::Script(_), _, Some(last)) => (last.origin, last.sort),
            (Source::ReplyPrefix, ..) => (origin, Sort::Prefill),
            (Source::Setting(_), ..) if std::ptr::eq(text, &order.assembly.prefill) => {
                (origin, Sort::Prefill)
            }
            (_, Some(host), _) if !is_apart => (host, of_row(&host)),
            (
                Source::Card(
                    CardField::Description
                    | CardField::Personality
                    | CardField::Scenario
                    | CardField::Persona,
                ),
                ..,
            ) => (origin, Sort::Personality),
            _ => (origin, of_row(&origin)),
        };
        let id = match origin.item {
            Some(row)
                if sort == of_row(&origin)
                    && sort != Sort::Excluded
                    && !matches!(origin.source, Source::Lore(_)) =>
            {
                order.preset.items[row].id.to_string()
            }
            _ => id(order, origin),
        };
        match pieces.last_mut().filter(|last| last.id == id) {
            Some(last) => last.text.append_range(text, range),
            None => pieces.push(Piece {
                id,
                sort,
                origin,
                text: text.slice(range),
                is_reply: sort == Sort::Prefill,
            }),
        }
    }
    for piece in pieces
        .iter_mut()
        .filter(|piece| piece.sort != Sort::Prefill)
    {
        piece.text = std::mem::take(&mut piece.text).trimmed();
    }
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

fn id(order: RequestInput, origin: Origin) -> String {
    match origin.source {
        Source::Item(index) => order.preset.items[index].id.to_string(),
        Source::Card(field) => format!("card:{}", field.label()),
        Source::Chat(index) => format!("chat:{index}"),
        Source::Lore(index) => {
            let row = &order.assembly.ledger.lore[index];
            format!("lore:{}:{}", row.book.name, row.entry().uid)
        }
        Source::Inject(index) => {
            format!("inject:{}", order.scene.chat.metadata.injects[index].name)
        }
        Source::Setting(setting) => format!("setting:{}", setting.key().1),
        Source::Script(index) => format!("script:{}", order.assembly.ledger.scripts[index].0),
        Source::Input => "input".to_owned(),
        Source::Note => "note".to_owned(),
        Source::ReplyPrefix => "reply-prefix".to_owned(),
        Source::StopStrings | Source::Placeholder => "placeholder".to_owned(),
    }
}
