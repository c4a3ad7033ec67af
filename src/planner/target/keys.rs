//! What the descriptor's Rust types say of its keys: the JSON Schema, and the wording of errors.

use super::Descriptor;
use crate::text::suggestion;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, json_schema};
use serde_json::Value;

/// The JSON Schema of a descriptor file, for editors.
pub fn json_schema() -> String {
    format!("{:#}\n", file_schema())
}

/// A file may leave any key to the descriptor that it extends, so none is required.
fn file_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let settings = settings.with_transform(RecursiveTransform(|schema: &mut Schema| {
        schema.remove("required");
        // TOML has no null.
        if let Some(Value::Array(types)) = schema.get("type")
            && let Some(real) = types.iter().find(|&name| name != "null").cloned()
        {
            schema.insert("type".into(), real);
        }
    }));
    let mut schema = settings.into_generator().into_root_schema_for::<Descriptor>().to_value();
    schema["properties"]["extends"] = json_schema!({
        "description": "The descriptor that supplies the keys left out: a built-in name, or a path from this file.",
        "type": "string",
    })
    .to_value();
    schema
}

pub struct Key {
    /// With its sections, as in `passes.byval`.
    pub path: String,
    pub description: String,
    pub is_section: bool,
    /// The words that it may be set to, if it takes one of a few.
    pub choices: Vec<String>,
}

/// Every key. Those of a section follow it, ahead of the sections inside it.
pub fn all() -> Vec<Key> {
    fn walk(section: &Value, prefix: &str, keys: &mut Vec<Key>) {
        let mut properties: Vec<_> = section["properties"].as_object().into_iter().flatten().collect();
        properties.sort_by_key(|(_, schema)| schema["properties"].is_object());
        for (name, schema) in properties {
            let variants = schema["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["const"]);
            let words = variants.chain(schema["enum"].as_array().into_iter().flatten()).filter_map(Value::as_str);
            keys.push(Key {
                path: format!("{prefix}{name}"),
                description: schema["description"].as_str().unwrap_or_default().to_owned(),
                is_section: schema["properties"].is_object(),
                choices: words.map(str::to_owned).collect(),
            });
            walk(schema, &format!("{prefix}{name}."), keys);
        }
    }
    let mut keys = Vec::new();
    walk(&file_schema(), "", &mut keys);
    keys
}

/// The section of a dotted key, empty at the top, and its own name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

/// Turns serde's `message` about the value at `path` into the key concerned and a problem in the user's terms.
pub fn reword(path: &str, message: &str) -> (String, String) {
    let keys = all();
    let quoted = |start: &str| Some(message.strip_prefix(start)?.split_once('`')?.0);
    if let Some(name) = quoted("missing field `") {
        let key = if path == "." { name.to_owned() } else { format!("{path}.{name}") };
        return (key, "is missing; set it, or extend a descriptor that does".into());
    }
    let problem = if quoted("unknown field `").is_some() {
        unknown_key(path, &keys)
    } else if let Some(word) = quoted("unknown variant `")
        && let Some(Key { choices, .. }) = keys.iter().find(|key| key.path == path && !key.choices.is_empty())
    {
        let hint = suggestion(word, choices.iter().map(String::as_str));
        format!("must be one of {}, not {word:?}{hint}", choices.join(", "))
    } else if let Some((found, expected)) = message.rsplit_once(", expected ") {
        let found = found.split_once(": ").map_or(found, |(_, value)| value);
        let expected = match expected {
            "u32" => "a whole number from 0 to 4294967295",
            "f32" | "f64" => "a number",
            "a boolean" => "true or false",
            _ if expected.starts_with("struct ") => "a section",
            _ => expected,
        };
        format!("must be {expected}, not {found}")
    } else {
        message.to_owned()
    };
    (path.to_owned(), problem)
}

fn unknown_key(path: &str, keys: &[Key]) -> String {
    let (section, name) = split(path);
    let known = || keys.iter().map(|key| split(&key.path));
    let siblings: Vec<_> = known().filter(|&(home, _)| home == section).map(|(_, sibling)| sibling).collect();
    let hint = suggestion(name, siblings.iter().copied());
    match known().find(|&(_, known)| known == name) {
        Some(("", _)) => "unknown key; it belongs above the first section".into(),
        Some((home, _)) => format!("unknown key; it belongs under [{home}]"),
        None if hint.is_empty() => format!("unknown key; the keys here are {}", siblings.join(", ")),
        None => format!("unknown key{hint}"),
    }
}
