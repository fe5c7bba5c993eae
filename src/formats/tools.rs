//! Tool definitions as JSON, in the forms of OpenAI, MCP and Anthropic.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Fault, json};
use crate::model::Tool;

/// Where a list may be: in a request or MCP's `tools/list` result, in the JSON-RPC answer around that, or bare.
const LISTS: [&str; 4] = ["/tools", "/result/tools", "/functions", ""];
const SCHEMAS: [&str; 3] = ["parameters", "inputSchema", "input_schema"];

pub fn read(text: &str) -> Result<Vec<Tool>, Fault> {
    let file = json::parse(text)?;
    let listed = LISTS.iter().find_map(|list| file.pointer(list)?.as_array());
    let mut names = FxHashSet::default();
    let numbered = |(index, entry): (usize, &Value)| {
        let refuse = |cause: String| Fault::new(format!("tool {}: {cause}", index + 1));
        let tool = tool(entry).map_err(refuse)?;
        if !names.insert(tool.name.clone()) {
            return Err(refuse(format!(
                "an earlier tool is named \"{}\" too; rename one",
                tool.name
            )));
        }
        Ok(tool)
    };
    listed
        .map_or(std::slice::from_ref(&file), Vec::as_slice)
        .iter()
        .enumerate()
        .map(numbered)
        .collect()
}

fn tool(entry: &Value) -> Result<Tool, String> {
    if let Some(kind) = entry["type"]
        .as_str()
        .filter(|kind| !matches!(*kind, "function" | "custom"))
    {
        return Err(format!(
            "its type is \"{kind}\", and only functions are read; take it out"
        ));
    }
    let function = entry.get("function").unwrap_or(entry);
    let name = function["name"].as_str().filter(|name| !name.is_empty()).ok_or(
        "it has no name; write {\"type\": \"function\", \"function\": {\"name\": …}} or {\"name\": …, \"inputSchema\": …}",
    )?;
    let mut parameters = match SCHEMAS
        .iter()
        .map(|key| &function[key])
        .find(|schema| !schema.is_null())
    {
        None => json!({ "type": "object", "properties": {} }),
        Some(schema) if schema.is_object() => schema.clone(),
        Some(_) => {
            return Err(format!(
                "the parameters of \"{name}\" must be a JSON Schema object"
            ));
        }
    };
    // OpenAI takes `{}` for a function with no arguments, and Anthropic refuses a schema that has no type.
    if parameters.get("type").is_none() {
        parameters["type"] = "object".into();
    }
    let description = function["description"].as_str().map(str::to_owned);
    Ok(Tool {
        name: name.to_owned(),
        description,
        parameters,
        strict: function["strict"].as_bool(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_the_same_tool() {
        let mcp =
            r#"{"name": "tide", "description": "Height.", "inputSchema": {"type": "object"}}"#;
        let flat = mcp.replace("inputSchema", "parameters");
        let files = [
            mcp.to_owned(),
            mcp.replace(r#"{"type": "object"}"#, "{}"),
            format!("[{}]", mcp.replace("inputSchema", "input_schema")),
            format!(r#"{{"tools": [{mcp}]}}"#),
            format!(r#"{{"jsonrpc": "2.0", "result": {{"tools": [{mcp}]}}}}"#),
            format!(r#"[{{"type": "function", "function": {flat}}}]"#),
            format!(r#"{{"functions": [{flat}]}}"#),
        ];
        let (name, description) = ("tide".to_owned(), Some("Height.".to_owned()));
        let expected = vec![Tool {
            name,
            description,
            parameters: json!({ "type": "object" }),
            strict: None,
        }];
        files
            .iter()
            .for_each(|file| assert_eq!(read(file).as_ref(), Ok(&expected), "{file}"));
    }

    #[test]
    fn a_mistake_names_its_tool() {
        let cases = [
            (r#"[{"name": "a"}, 3]"#, "tool 2: it has no name"),
            (
                r#"[{"name": "a"}, {"name": "a"}]"#,
                "tool 2: an earlier tool",
            ),
            (
                r#"[{"name": "a", "parameters": []}]"#,
                "tool 1: the parameters of \"a\"",
            ),
            (r#"[{"type": "web_search"}]"#, "tool 1: its type is"),
            ("[", "this is not valid JSON"),
        ];
        for (file, start) in cases {
            assert!(read(file).unwrap_err().message.starts_with(start), "{file}");
        }
    }
}
