//! What to tell the author of an expression that has an unknown name in it.

use super::kind::Kind;
use super::variables::Variable;

/// The usual ones. The library has no way to list its functions.
const FUNCTIONS: [&str; 32] = [
    "all",
    "bool",
    "contains",
    "double",
    "duration",
    "endsWith",
    "exists",
    "exists_one",
    "filter",
    "getDate",
    "getDayOfWeek",
    "getFullYear",
    "getHours",
    "getMinutes",
    "getMonth",
    "has",
    "hasValue",
    "indexOf",
    "int",
    "join",
    "lowerAscii",
    "map",
    "matches",
    "orValue",
    "replace",
    "size",
    "split",
    "startsWith",
    "string",
    "timestamp",
    "trim",
    "upperAscii",
];

pub(super) fn unknown_variable(name: &str) -> String {
    let variables = Variable::NAMED.map(Variable::name);
    let meant = match name.to_ascii_lowercase().as_str() {
        "arguments" | "params" | "input" => Some("args"),
        "now" => Some("time"),
        "response" | "output" => Some("result"),
        "none" | "nil" => Some("null"),
        other => nearest(other, variables.into_iter().chain(["true", "false", "null"])),
    };
    match meant {
        Some(meant) => format!("there is no variable `{name}`; did you mean `{meant}`?"),
        None => format!(
            "there is no variable `{name}`; write `args.{name}` for an argument, or `'{name}'` for a string. The \
             variables are `{}`",
            variables.join("`, `")
        ),
    }
}

pub(super) fn unknown_function(name: &str) -> String {
    let fix = match name.to_ascii_lowercase().as_str() {
        "has" => return "`has` takes one field; write it as in `has(args.branch)`".into(),
        "all" | "exists" | "exists_one" | "filter" | "map" => {
            return format!(
                "`{name}` takes a variable and an expression, as in `args.items.{name}(item, item > 1)`"
            );
        }
        "now" => return "there is no function `now`; write `time`".into(),
        "len" | "length" | "count" => Some("size"),
        "includes" => Some("contains"),
        "any" | "some" => Some("exists"),
        "every" => Some("all"),
        "float" | "number" => Some("double"),
        "lower" | "tolower" | "tolowercase" => Some("lowerAscii"),
        "upper" | "toupper" | "touppercase" => Some("upperAscii"),
        other => nearest(other, FUNCTIONS),
    };
    match fix {
        Some(meant) => format!("there is no function `{name}`; did you mean `{meant}`?"),
        None => format!("there is no function `{name}`; the usual ones are `{}`", FUNCTIONS.join("`, `")),
    }
}

/// How to get at what is in a value of `kind`, which has no fields.
pub(super) fn instead_of_field(label: &str, kind: Kind) -> String {
    match kind {
        Kind::Timestamp => format!("write a method, as in `{label}.getHours('Europe/Paris')`"),
        Kind::List => format!("write `'name' in {label}` or `size({label})`"),
        _ if label == "agent" => "write `agent` for its id, and `groups` for its groups".into(),
        _ => format!("compare `{label}` itself"),
    }
}

/// The one of `known` that the lower-case `name` is a slip for.
fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = known.into_iter().map(|it| (strsim::osa_distance(name, &it.to_ascii_lowercase()), it));
    distances.min().filter(|(distance, _)| *distance <= (name.len() / 3).clamp(1, 2)).map(|(_, it)| it)
}
