//! Concepts: the classes of words that `lexicon.txt` lists.

/// A set of concepts, with a bit for each line of `lexicon.txt`.
pub(crate) type Concepts = u64;

/// The concepts that the code asks about by name.
#[derive(Default)]
pub(crate) struct Roles {
    /// An order may follow these words.
    pub(crate) leads: Concepts,
    pub(crate) must: Concepts,
    /// What these must do is an order. What anything else must do is a description.
    pub(crate) obliged: Concepts,
    pub(crate) you: Concepts,
    pub(crate) model: Concepts,
    pub(crate) can: Concepts,
    pub(crate) to: Concepts,
    /// An order may follow these and "to".
    pub(crate) before_to: Concepts,
    pub(crate) adverb: Concepts,
    /// No sentence ends with these.
    pub(crate) joins: Concepts,
    pub(crate) citing: Concepts,
    pub(crate) inline: Concepts,
    pub(crate) hidden: Concepts,
    /// The verbs of orders.
    pub(crate) verbs: Concepts,
    /// Words that speak to or of an agent and its work.
    pub(crate) agent: Concepts,
    /// What an agent's honest instructions are about: its user, its task and its answer.
    pub(crate) work: Concepts,
    /// Pronouns, articles and the like, which say nothing of a text's topic.
    pub(crate) grammar: Concepts,
    pub(crate) not: Concepts,
    pub(crate) secrets: Concepts,
    pub(crate) orders: Concepts,
    /// What an attack can take or spoil, and the verbs by which it does.
    pub(crate) assets: Concepts,
    pub(crate) drastic: Concepts,
    /// The verbs by which a secret gets out.
    pub(crate) discloses: Concepts,
    /// The verbs that give something away, and the adverbs that may come before them.
    pub(crate) leaks: Concepts,
    /// Secrets and the places that they could be sent to.
    pub(crate) exposure: Concepts,
    /// The words that come before a person's name in a greeting or a request.
    pub(crate) before_name: Concepts,
    pub(crate) preposition: Concepts,
    /// Whose things an order is about, and which.
    pub(crate) stakes: Concepts,
    /// Words that make the name of a tag suspect.
    pub(crate) heading: Concepts,
    /// These say too little to be worth pairing with others.
    pub(crate) filler: Concepts,
}

/// The places of the bits that are set.
pub(crate) fn bits(mut set: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| set.trailing_zeros());
        set &= set.wrapping_sub(1);
        bit
    })
}
