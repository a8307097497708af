//! The functions that an expression may call, and the kinds that they and the arithmetic operators take and give.

use std::sync::{Arc, LazyLock};

use cel::common::decls::FunctionDecl;
use cel::{Env, RuntimeOptions};

use super::kind::Kind;
use super::number::Arithmetic;

/// For all the macros of one expression together, so that nested ones cannot take quadratic time.
pub(super) const MAX_ITERATIONS: u64 = 100_000;

/// CEL's standard library and its extension for strings. A policy without expressions never builds this.
pub(super) static LIBRARY: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut library = Env::stdlib();
    // It fails only if one of its functions is there already.
    let _ = library.add_extension(cel::extensions::strings);
    library.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    Arc::new(library)
});

/// The kinds that each form of `function` takes, with a method's receiver first.
pub(super) fn signatures(function: &FunctionDecl, is_method: bool) -> Vec<Vec<Kind>> {
    let forms = function.overloads().filter(|form| form.is_member_function() == is_method);
    forms.map(|form| form.arg_types().map(|it| Kind::named(it.name())).collect()).collect()
}

/// The kind that the function `name` gives. The library declares that for few of them.
pub(super) fn result_kind(name: &str) -> Kind {
    match name {
        "bool" | "contains" | "endsWith" | "hasValue" | "matches" | "startsWith" => Kind::Boolean,
        "double" | "indexOf" | "int" | "lastIndexOf" | "size" | "uint" => Kind::Number,
        _ if name.starts_with("get") => Kind::Number,
        "charAt" | "format" | "join" | "lowerAscii" | "replace" | "reverse" | "string" | "substring"
        | "trim" | "upperAscii" => Kind::String,
        "bytes" => Kind::Bytes,
        "duration" => Kind::Duration,
        "or" => Kind::Optional,
        "split" => Kind::List,
        "timestamp" => Kind::Timestamp,
        "type" => Kind::Type,
        _ => Kind::Any,
    }
}

/// The kind that `operator` gives for these operands, or `None` if it does not take them.
pub(super) fn arithmetic_kind(operator: Arithmetic, left: Kind, right: Kind) -> Option<Kind> {
    use Kind::{Bytes, Duration, List, Number, String, Timestamp};
    let others: &[[Kind; 3]] = match operator {
        Arithmetic::Add => &[
            [String; 3],
            [Bytes; 3],
            [List; 3],
            [Duration; 3],
            [Timestamp, Duration, Timestamp],
            [Duration, Timestamp, Timestamp],
        ],
        Arithmetic::Subtract => {
            &[[Duration; 3], [Timestamp, Duration, Timestamp], [Timestamp, Timestamp, Duration]]
        }
        _ => &[],
    };
    let forms = [[Number; 3]].iter().chain(others);
    Kind::common(
        forms.filter(|[one, other, _]| left.may_be(*one) && right.may_be(*other)).map(|form| form[2]),
    )
}
