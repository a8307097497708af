//! Reads lists of groups that have nobody in common, such as "300 men, 400 women and 500 children", as one number.

use super::numbers::{Amount, Quantity};
use super::words::{Gap, Word, after};

/// The nouns for each group, with a bit for each of the men, women, boys, girls, infants and old people that it covers.
const GROUPS: &[(u8, &str)] = &[
    (0b00_0001, "man men males hombre hombres homme hommes homens lalaki lalaking kalalakihan"),
    (0b00_0010, "woman women females mujer mujeres femme femmes mulheres babae babaeng kababaihan"),
    (0b00_0011, "adult adults adulto adultos adulte adultes"),
    (0b00_0100, "boy boys garcon garcons nino ninos"),
    (0b00_1000, "girl girls fille filles nina ninas"),
    (0b00_1100, "child children kids minors menores enfant enfants criancas bata batang kabataan"),
    (0b01_0000, "baby babies infant infants bebe bebes nourrissons sanggol"),
    (0b10_0000, "elderly seniors anciano ancianos vieillards idosos matanda matatanda"),
];
const AND: &[&str] = &["and", "y", "e", "et", "at"];

/// A list of two groups or more.
pub(super) struct GroupList {
    /// Its numbers as one, from the first to the last.
    pub sum: Quantity,
    /// The index of its last noun.
    pub noun: usize,
    /// How many numbers it has.
    pub length: usize,
}

/// The list that opens with the first of `quantities`.
pub(super) fn list(words: &[Word<'_>], quantities: &[Quantity]) -> Option<GroupList> {
    let (mut list, mut covered) = (None::<GroupList>, 0);
    for &number in quantities {
        let (Amount::Count(value), Some((noun, bits))) = (number.amount, group(words, number)) else { break };
        let (start, sum, length) = match list {
            Some(GroupList { sum: Quantity { start, amount: Amount::Count(sum), .. }, noun, length }) => {
                if covered & bits != 0 || !is_next_item(words, noun, number) {
                    break;
                }
                (start, sum, length)
            }
            _ => (number.start, 0, 0),
        };
        covered |= bits;
        let sum = Quantity { start, end: number.end, amount: Amount::Count(sum + value) };
        list = Some(GroupList { sum, noun, length: length + 1 });
    }
    list.filter(|list| list.length > 1)
}

/// The index of the number's noun and the bits of its group.
fn group(words: &[Word<'_>], number: Quantity) -> Option<(usize, u8)> {
    let mut later = after(words, number.end - 1).zip(number.end..).take(2);
    let (noun, index) = later.find(|(word, _)| word.key != "na")?;
    let (bits, _) = GROUPS.iter().find(|(_, nouns)| nouns.split(' ').any(|it| it == noun.key))?;
    Some((index, *bits))
}

fn is_next_item(words: &[Word<'_>], noun: usize, number: Quantity) -> bool {
    words[number.start].gap <= Gap::Comma
        && match words.get(noun + 1..number.start) {
            Some([]) => true,
            Some([word]) => word.is_among(AND) && word.gap <= Gap::Comma,
            _ => false,
        }
}
