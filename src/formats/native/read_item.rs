//! Reads one `[[item]]` of a TOML preset.

use strum::IntoEnumIterator;
use toml::{Spanned, Value};

use super::foreign::from_toml;
use super::schema::{ConditionTable, ItemTable, NEVER, NO_DEPTH, SlotTable, Word, number};
use super::validate::TomlReader;
use crate::formats::Fault;
use crate::model::{
    Condition, Generation, Item, Kind, Marker, Replacing, Role, RoleMap, Rule, Scan, Slot,
};

impl TomlReader<'_> {
    /// With `compat`, it takes the odd roles and depths that a SillyTavern preset can have.
    pub fn item(&self, table: &ItemTable, roles: &RoleMap, compat: bool) -> Result<Item, Fault> {
        if let Some(file) = &table.file
            && table.text.is_some()
        {
            let message = format!("\"{}\" has both text and file; keep one", table.id);
            return self.refuse(file, message);
        }

        let blank = Item::new(table.id.get_ref(), self.kind(table)?);
        let replacing = self.replacing(table)?;
        let listed = table.unused != Some(true);
        let slots = table.slots.iter().flatten();

        Ok(Item {
            name: table.name.clone().unwrap_or_else(|| blank.name.clone()),
            parent: table
                .parent
                .as_ref()
                .map(|parent| parent.get_ref().as_str().into()),
            listed,
            enabled: listed && table.enabled.unwrap_or(true),
            role: match &table.role {
                // SillyTavern sends whatever role a prompt names.
                Some(word) if compat => word.get_ref().clone(),
                word => self.role(word, roles)?,
            },
            misflagged: table.misflagged.unwrap_or(false),
            foreign: table
                .extra
                .as_ref()
                .map(|extra| from_toml(extra).to_string().into()),
            text: table.text.clone().unwrap_or_default(),
            file: table.file.clone().map(Spanned::into_inner),
            trim: table.trim.unwrap_or(false),
            slots: slots
                .map(|(name, table)| (name.clone(), slot(table)))
                .collect(),
            position: self.optional(&table.position)?.unwrap_or_default(),
            depth: match &table.depth {
                Some(depth) => self.depth(depth, compat)?,
                None => blank.depth,
            },
            order: match &table.order {
                Some(order) => self.order(order)?,
                None => blank.order,
            },
            triggers: self.triggers(&table.triggers)?,
            rule: self.rule(&table.when, &table.r#match, &table.scan)?,
            replacing,
            pick_one: self.is_given_as(&table.pick, "one")?,
            forbid_overrides: table.forbid_overrides.unwrap_or(false),
            category: self.optional(&table.category)?,
            limit: table.limit,
            cache: self.optional(&table.cache)?,
            ignore: table.ignore.clone().unwrap_or_default(),
            variant: table.variant.clone(),
            variants: table.variants.clone(),
            ..blank
        })
    }

    /// One of the three usual roles, or a key of `[roles]`.
    pub fn role(&self, word: &Option<Word>, roles: &RoleMap) -> Result<String, Fault> {
        let Some(word) = word else {
            return Ok(Role::System.to_string());
        };
        let names = Role::iter()
            .map(|role| role.to_string())
            .chain(roles.keys().cloned());
        self.among(word, names.map(|name| (name.clone(), name)))
    }

    fn kind(&self, table: &ItemTable) -> Result<Kind, Fault> {
        let Some(word) = &table.kind else {
            return Ok(Kind::Prompt);
        };

        let target = || match &table.of {
            Some(id) => id.clone(),
            None => table.id.get_ref().as_str().into(),
        };
        match word.get_ref().as_str() {
            "repeat" => return Ok(Kind::Repeat(target())),
            "dangling" => return Ok(Kind::Dangling(target())),
            _ => {}
        }

        // A marker may be spelled as SillyTavern does, or with dashes.
        let undashed = word.get_ref().replace('-', "");
        for marker in Marker::iter() {
            if marker.to_string().eq_ignore_ascii_case(&undashed) {
                return Ok(Kind::Marker(marker));
            }
        }

        let kinds = [
            Kind::Prompt,
            Kind::Folder,
            Kind::Replace,
            Kind::Chat,
            Kind::CardPrompts,
            Kind::Script,
            Kind::MediaTool,
        ];
        let kinds = kinds.into_iter().chain(Marker::iter().map(Kind::Marker));
        self.among(word, kinds.map(|kind| (kind.name(), kind)))
    }

    fn replacing(&self, table: &ItemTable) -> Result<Replacing, Fault> {
        let mut replacing = Replacing {
            all: table.all.unwrap_or(false),
            request: table.targets.is_none(),
            display: false,
        };
        for word in table.targets.iter().flatten() {
            let targets = [
                ("request", &mut replacing.request),
                ("display", &mut replacing.display),
            ];
            let is_targeted = self.among(word, targets)?;
            *is_targeted = true;
        }
        Ok(replacing)
    }

    fn depth(&self, depth: &Spanned<i64>, compat: bool) -> Result<Option<usize>, Fault> {
        match *depth.get_ref() {
            NO_DEPTH if compat => Ok(None),
            depth @ 0.. => Ok(Some(depth as usize)),
            _ => self.refuse(depth, "depth cannot be negative"),
        }
    }

    fn order(&self, order: &Spanned<Value>) -> Result<f64, Fault> {
        match number(order.get_ref()) {
            Some(order) => Ok(order),
            None => self.refuse(order, "order must be a number"),
        }
    }

    /// `None` stands for every generation type, as an empty list does in the file.
    fn triggers(&self, words: &Option<Vec<Word>>) -> Result<Option<Vec<Generation>>, Fault> {
        match words.as_deref() {
            None | Some([]) => Ok(None),
            Some([word]) if word.get_ref() == NEVER => Ok(Some(Vec::new())),
            Some(_) => self.choices(words),
        }
    }

    pub fn rule(
        &self,
        when: &Option<Vec<Spanned<ConditionTable>>>,
        matching: &Option<Word>,
        scan: &Option<Spanned<Value>>,
    ) -> Result<Rule, Fault> {
        let conditions = when.iter().flatten().map(|table| self.condition(table));
        Ok(Rule {
            when: conditions.collect::<Result<_, _>>()?,
            matching: self.optional(matching)?,
            scan: scan.as_ref().map(|scan| self.scan(scan)).transpose()?,
        })
    }

    fn condition(&self, table: &Spanned<ConditionTable>) -> Result<Condition, Fault> {
        let ConditionTable {
            keyword,
            regex,
            case_sensitive,
        } = table.get_ref();
        match (keyword, regex) {
            (Some(pattern), None) | (None, Some(pattern)) => Ok(Condition {
                pattern: pattern.clone(),
                is_regex: regex.is_some(),
                case_sensitive: case_sensitive.unwrap_or(false),
            }),
            _ => self.refuse(table, "a condition has either a keyword or a regex"),
        }
    }

    fn scan(&self, scan: &Spanned<Value>) -> Result<Scan, Fault> {
        match scan.get_ref() {
            Value::String(word) if word == "chat" => Ok(Scan::Chat),
            Value::String(word) if word == "last" => Ok(Scan::Last),
            Value::String(word) if word == "last-user" => Ok(Scan::LastUser),
            Value::Integer(count @ 0..) => Ok(Scan::Latest(*count as usize)),
            _ => self.refuse(
                scan,
                "scan is \"chat\", \"last\", \"last-user\" or a number of messages",
            ),
        }
    }
}

fn slot(table: &SlotTable) -> Slot {
    Slot {
        required: table.required.unwrap_or(false),
        default: table.default.clone(),
    }
}
