//! Tool definitions as JSON, in the forms of OpenAI, MCP and Anthropic.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Fault, json};
use crate::model::Tool;

/// Where a list may be: in a request or MCP's `tools/list` result, in the JSON-RPC answer around that, or bare.
const LISTS: [&str; 4] = ["/tools", "/result/tools", "/functions", ""];
const SCHEMAS: [&str; 3] = ["parameters", "inputSchema", "input_schema"];
const NO_NAME: &str = "it has no name; write {\"type\": \"function\", \"function\": {\"name\": …}} or {\"name\": …, \"inputSchema\": …}";

/// Reads a list of tools, or a single one.
pub fn read(text: &str) -> Result<Vec<Tool>, Fault> {
    let file = json::parse(text)?;
    let entries = match LISTS.iter().find_map(|list| file.pointer(list)?.as_array()) {
        Some(list) => list.as_slice(),
        None => std::slice::from_ref(&file),
    };

    let mut names = FxHashSet::default();
    let mut tools = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let refuse = |cause: String| Fault::new(format!("tool {}: {cause}", index + 1));
        let tool = read_tool(entry).map_err(refuse)?;
        if !names.insert(tool.name.clone()) {
            return Err(refuse(format!(
                "an earlier tool is named \"{}\" too; rename one",
                tool.name
            )));
        }
        tools.push(tool);
    }
    Ok(tools)
}

fn read_tool(entry: &Value) -> Result<Tool, String> {
    if let Some(kind) = entry["type"].as_str()
        && !matches!(kind, "function" | "custom")
    {
        return Err(format!(
            "its type is \"{kind}\", and only functions are read; take it out"
        ));
    }

    let function = entry.get("function").unwrap_or(entry);
    let name = function["name"].as_str().unwrap_or_default();
    if name.is_empty() {
        return Err(NO_NAME.to_owned());
    }

    let schema = SCHEMAS
        .iter()
        .map(|key| &function[key])
        .find(|schema| !schema.is_null());
    let mut parameters = match schema {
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

    Ok(Tool {
        name: name.to_owned(),
        description: function["description"].as_str().map(str::to_owned),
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
        let expected = vec![Tool {
            name: "tide".to_owned(),
            description: Some("Height.".to_owned()),
            parameters: json!({ "type": "object" }),
            strict: None,
        }];

        for file in &files {
            assert_eq!(read(file).as_ref(), Ok(&expected), "{file}");
        }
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
