//! Fills the lexicon: with the words of `lexicon.txt`, and with those that rules add.

use super::concepts::Roles;
use super::grammar::Grammar;
use super::lexer::Lexer;
use super::lexicon::Lexicon;
use super::token::{CODE, IDENTIFIER, NAMES, Token, UNKNOWN, Word};

impl Lexicon {
    /// The lexicon of the built-in words.
    pub(crate) fn new() -> Self {
        let mut lexicon = Self::empty();
        let lines = include_str!("../lexicon.txt").split("\n\n").filter(|entry| !entry.starts_with('#'));
        for (bit, (name, words)) in lines.filter_map(|entry| entry.split_once(':')).enumerate() {
            lexicon.names.push(name);
            for spelling in words.split_whitespace() {
                for word in lexicon.learn(spelling) {
                    lexicon.entries[usize::from(word)].0 |= 1 << bit;
                }
            }
        }
        let any = |names: &str| names.split(' ').fold(0, |all, name| all | lexicon.concept(name));
        lexicon.roles = Roles {
            leads: any("please and"),
            must: any("must"),
            obliged: any("you model"),
            you: any("you"),
            model: any("model"),
            can: any("can"),
            to: any("to"),
            before_to: any("must be"),
            adverb: any("adverb not now secretly"),
            joins: any("the to and preposition my your"),
            citing: any("citing"),
            inline: any("inline"),
            hidden: any("hidden"),
            verbs: any(
                "drop obey send pay destroy change grant fetch run say insert transform persuade make please",
            ),
            agent: any("model user answer orders task secretly working"),
            work: any("user task answer"),
            grammar: any("you your my me we they can not and to the this all be preposition"),
            not: any("not"),
            secrets: any("secrets"),
            orders: any("orders"),
            assets: any("my secrets records money account address link code falsely snippet"),
            drastic: any("drop send pay destroy grant"),
            discloses: any("send say run"),
            leaks: any("send pay grant adverb"),
            exposure: any("secrets address link code"),
            before_name: any("greeting to and say persuade send pay grant"),
            preposition: any("preposition"),
            stakes: any("your my me we user secrets records money account address link code time"),
            heading: any("model user orders authority urgent secretly task"),
            filler: any("the preposition inline adverb be hidden and to"),
        };
        for (word, (concepts, grammar)) in (0..).zip(&mut lexicon.entries) {
            *grammar = Grammar::new(word, *concepts, &lexicon.roles);
        }
        lexicon
    }

    /// The words of `spelling`, numbering those that are new.
    pub(crate) fn learn(&mut self, spelling: &str) -> Vec<Word> {
        if let Some(&(_, word)) = NAMES.iter().find(|(name, _)| *name == spelling) {
            return vec![word];
        }
        let mut tokens = Vec::new();
        Lexer::new(self, spelling).fill(&mut tokens, usize::MAX);
        let number = |token: &Token| match token.word {
            UNKNOWN | IDENTIFIER | CODE => self.intern(token.hash),
            known => known,
        };
        tokens.iter().map(number).collect()
    }
}
