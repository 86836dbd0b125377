//! JSON Schemas as TypeScript and as Python.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::generated::{Call, Definitions};

const GENERATED: &str =
    "Generated from the Rust types by crates/hermes-app/tests/app/generated.rs.";

pub trait Language {
    /// The public types.
    fn types(&self, definitions: &Definitions) -> String;
    /// The private types and the calls.
    fn calls(&self, definitions: &Definitions, calls: &[Call]) -> String;
}

/// The part of JSON Schema that our types need.
enum Type<'a> {
    Any,
    Named(&'a str),
    Primitive(&'a str),
    Words(Vec<&'a Value>),
    List(Box<Type<'a>>),
    Union(Vec<Type<'a>>),
}

fn type_of(schema: &Value) -> Type<'_> {
    let of_kind = |kind| match kind {
        "array" => Type::List(Box::new(type_of(&schema["items"]))),
        primitive => Type::Primitive(primitive),
    };
    if let Some(reference) = schema["$ref"].as_str() {
        Type::Named(reference.rsplit('/').next().unwrap())
    } else if let Some(members) = schema["oneOf"].as_array() {
        Type::Words(members.iter().map(|member| member.get("const").unwrap()).collect())
    } else if let Some(members) = schema["anyOf"].as_array() {
        Type::Union(members.iter().map(type_of).collect())
    } else if let Some(kinds) = schema["type"].as_array() {
        Type::Union(kinds.iter().filter_map(Value::as_str).map(of_kind).collect())
    } else {
        schema["type"].as_str().map_or(Type::Any, of_kind)
    }
}

fn join<T>(items: impl IntoIterator<Item = T>, gap: &str, write: impl Fn(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(gap)
}

/// A struct's fields: name, schema, and whether it is required.
fn fields(definition: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
    let required = definition["required"].as_array();
    let properties = definition["properties"].as_object().into_iter().flatten();
    properties.map(move |(name, schema)| {
        (name, schema, required.is_some_and(|names| names.contains(&name.as_str().into())))
    })
}

fn description(schema: &Value) -> Option<String> {
    schema["description"].as_str().map(|text| text.replace('\n', " "))
}

/// The names that these schemas refer to and `definitions` lacks.
fn imports(definitions: &Definitions, calls: &[Call]) -> BTreeSet<String> {
    let json = serde_json::to_string(&(definitions, calls)).unwrap();
    let names = json.split("\"#/$defs/").skip(1).map(|rest| rest.split('"').next().unwrap());
    names.filter(|name| !definitions.contains_key(*name)).map(str::to_owned).collect()
}

pub struct TypeScript;

impl TypeScript {
    fn write(kind: &Type) -> String {
        match kind {
            Type::Any => "unknown".into(),
            Type::Primitive("integer") => "number".into(),
            Type::Named(name) | Type::Primitive(name) => (*name).into(),
            Type::Words(words) => join(words, " | ", |word| word.to_string()),
            Type::List(item) => format!("{}[]", Self::write(item)),
            Type::Union(members) => join(members, " | ", Self::write),
        }
    }

    fn comment(schema: &Value, indent: &str) -> String {
        let comment = |text: String| format!("{indent}/** {} */\n", text.replace("`None`", "null"));
        description(schema).map(comment).unwrap_or_default()
    }

    fn definitions(definitions: &Definitions) -> String {
        let field = |(name, schema, is_required): (&String, &Value, bool)| {
            let (mark, kind) = (if is_required { "" } else { "?" }, Self::write(&type_of(schema)));
            format!("{}  {name}{mark}: {kind};\n", Self::comment(schema, "  "))
        };
        join(definitions, "\n", |(name, definition)| {
            let declaration = match join(fields(definition), "", field) {
                _ if definition["type"] != "object" => {
                    format!("type {name} = {};", Self::write(&type_of(definition)))
                }
                none if none.is_empty() => format!("type {name} = Record<string, never>;"),
                fields => format!("interface {name} {{\n{fields}}}"),
            };
            format!("{}export {declaration}\n", Self::comment(definition, ""))
        })
    }
}

impl Language for TypeScript {
    fn types(&self, definitions: &Definitions) -> String {
        format!("// {GENERATED}\n\n{}", Self::definitions(definitions))
    }

    fn calls(&self, definitions: &Definitions, calls: &[Call]) -> String {
        let imports = join(imports(definitions, calls), ", ", |name| name);
        let calls = join(calls, "", |(verb, arguments, result)| {
            let [arguments, result] = [arguments, result].map(|one| Self::write(&type_of(one)));
            format!("  \"{verb}\": {{ arguments: {arguments}; result: {result} }};\n")
        });
        format!(
            "// {GENERATED}\n\nimport type {{ {imports} }} from \"./types.js\";\n\n\
             export interface Calls {{\n{calls}}}\n\n{}",
            Self::definitions(definitions)
        )
    }
}

pub struct Python;

impl Python {
    /// `list` is the type of a list.
    fn write(kind: &Type, list: &str) -> String {
        match kind {
            Type::Any => "Any".into(),
            Type::Named(name) => (*name).into(),
            Type::Primitive("string") => "str".into(),
            Type::Primitive("integer") => "int".into(),
            Type::Primitive("number") => "float".into(),
            Type::Primitive("boolean") => "bool".into(),
            Type::Primitive("null") => "None".into(),
            Type::Primitive(_) => "dict[str, Any]".into(),
            Type::Words(words) => format!("Literal[{}]", join(words, ", ", |w| w.to_string())),
            Type::List(item) => format!("{list}[{}]", Self::write(item, list)),
            Type::Union(members) => join(members, " | ", |member| Self::write(member, list)),
        }
    }

    fn docstring(schema: &Value, indent: &str) -> String {
        description(schema).map(|text| format!("{indent}\"\"\"{text}\"\"\"\n")).unwrap_or_default()
    }

    /// Writes a definition after those that it refers to, since Python reads from the top.
    fn define(name: &str, left: &mut Definitions, list: &str, text: &mut String) {
        let Some(definition) = left.shift_remove(name) else { return };
        for other in imports(&Definitions::new(), &[("", definition.clone(), Value::Null)]) {
            Self::define(&other, left, list, text);
        }
        let field = |(name, schema, is_required): (&String, &Value, bool)| {
            let kind = Self::write(&type_of(schema), list);
            let kind = if is_required { kind } else { format!("NotRequired[{kind}]") };
            format!("    {name}: {kind}\n{}", Self::docstring(schema, "    "))
        };
        *text += &if definition["type"] == "object" {
            let body = Self::docstring(&definition, "    ") + &join(fields(&definition), "", field);
            format!("\n\nclass {name}(TypedDict):\n{body}")
        } else {
            let kind = Self::write(&type_of(&definition), list);
            format!("\n\n{name} = {kind}\n{}", Self::docstring(&definition, ""))
        };
    }

    fn definitions(definitions: &Definitions, list: &str) -> String {
        let (mut left, mut text) = (definitions.clone(), String::new());
        definitions.keys().for_each(|name| Self::define(name, &mut left, list, &mut text));
        text
    }
}

impl Language for Python {
    fn types(&self, definitions: &Definitions) -> String {
        let names: BTreeSet<&str> =
            definitions.keys().map(String::as_str).chain(["Model"]).collect();
        format!(
            r#"# {GENERATED}
"""The shapes of arguments and results.

Results are plain dictionaries, equal to the command's ``--json`` output. Later versions may add
keys and values. Times are RFC 3339 strings.
"""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

__all__ = [
{}]
{}

Model = Callable[[Prompt], str | Reply]
"""Answers a prompt. It is called from several threads at once. An exception fails that request."""
"#,
            join(names, "", |name| format!("    \"{name}\",\n")),
            Self::definitions(definitions, "list")
        )
    }

    fn calls(&self, definitions: &Definitions, calls: &[Call]) -> String {
        let overloads = join(calls, "", |(verb, arguments, result)| {
            let [arguments, result] =
                [arguments, result].map(|one| Self::write(&type_of(one), "list"));
            format!(
                "    @overload\n    def __call__(self, verb: Literal[\"{verb}\"], /, \
                 **arguments: Unpack[{arguments}]) -> {result}: ...\n"
            )
        });
        format!(
            r#"# {GENERATED}
"""The calls of the native module, for the type checker."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, Protocol, TypedDict, Unpack, overload

from .types import {}
{}

class Call(Protocol):
{overloads}"#,
            join(imports(definitions, calls), ", ", |name| name),
            Self::definitions(definitions, "Sequence")
        )
    }
}
