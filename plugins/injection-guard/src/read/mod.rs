//! Reads a text as tokens and sentences. Each token keeps its span of the original, so nothing needs mapping back.

/// A table of what an expression gives for each byte, worked out by the compiler.
macro_rules! by_byte {
    (|$byte:ident| $entry:expr) => {{
        let mut $byte = 0_u8;
        let mut table = [$entry; 256];
        while $byte < u8::MAX {
            $byte += 1;
            table[$byte as usize] = $entry;
        }
        table
    }};
}

mod characters;
mod concepts;
mod fields;
mod grammar;
mod lexer;
mod lexicon;
mod plain;
mod sentences;
mod spelling;
pub(crate) mod token;
mod vocabulary;

pub(crate) use characters::untagged;
pub(crate) use concepts::{Concepts, bits};
pub(crate) use lexer::Lexer;
pub(crate) use lexicon::Lexicon;
pub(crate) use sentences::{Sentence, split};
pub(crate) use token::Token;
