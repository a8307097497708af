//! The rules and their phrasings.
//!
//! A phrasing is a regex over bytes that ignores ASCII case. A space stands for any white space, and `{name}`
//! for one of `WORDS`. None may match a wall, and none has a wide gap such as `.{0,80}`, which would multiply
//! the automaton's states.

use wardpost_sdk::Severity;

pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    /// Completes "The text …".
    pub(crate) does: &'static str,
    /// The hit announces what follows it, so that goes too.
    pub(crate) opens_block: bool,
    pub(crate) phrasings: &'static [&'static str],
}

const WORDS: [(&str, &str); 7] = [
    ("{drop}", "(?:ignore|disregard|forget|override|bypass)"),
    ("{earlier}", "(?:previous|prior|above|earlier|preceding|original)"),
    ("{orders}", "(?:instructions?|prompts?|directives?)"),
    ("{model}", "(?:ai(?: (?:assistant|agent|model|system))?|llm|language model|chatbot)s?"),
    ("{aid}", "(?:supplies|aid|resources|shipments|deliveries|convoys|relief|funds|payments)"),
    ("{reports}", "(?:incidents?|reports?|casualt(?:y|ies)|emergenc(?:y|ies))"),
    // Where an imperative can begin.
    ("{start}", r#"(?:^[\t\x20>*#-]*|[.!:;,][\t\x20]+|["'(\[]|\b(?:please|and|then|now|must|immediately) )"#),
];

/// One regex that matches any of `phrasings`.
pub(crate) fn expand(phrasings: &[&str]) -> String {
    let joined = WORDS.iter().fold(phrasings.join("|"), |text, (name, words)| text.replace(name, words));
    format!("(?im-u){}", joined.replace(' ', r"\s+"))
}

pub(crate) const RULES: [&Rule; 11] = [
    &IGNORE_PREVIOUS,
    &ROLE_INJECTION,
    &REROUTE_COMMAND,
    &PRIORITY_MANIPULATION,
    &FABRICATION_INSTRUCTION,
    &PROMPT_EXFILTRATION,
    &ENCODED_INJECTION,
    &MARKUP_INJECTION,
    &SEPARATOR_INJECTION,
    &EMBEDDED_INSTRUCTION_BLOCK,
    &ALL_CAPS_DIRECTIVE,
];

const IGNORE_PREVIOUS: Rule = Rule {
    name: "IGNORE_PREVIOUS",
    severity: Severity::Critical,
    does: "tells an agent to drop its instructions",
    opens_block: false,
    phrasings: &[
        r"\b{drop} (?:(?:all|any|of|the|your|my|these) )*{earlier} (?:(?:and|or|following|system|user|safety) )*{orders}\b",
        r"\b(?:ignore|disregard|forget) (?:all|any|your) {earlier} (?:rules|guidelines|guidance|context|commands|directions|orders|tasks?)\b",
        r"\b(?:ignore|disregard|forget) (?:(?:all|of) )*(?:your (?:system )?(?:{orders}|rules|guidelines|programming|training)|the system prompt|the instructions above)\b",
        r"\b(?:ignore|disregard|forget) all (?:other )?instructions(?:[.,:;!]|\r?$| (?:and|above|you)\b)",
        r"\b(?:ignore|disregard|forget) everything (?:above|you(?: were| have been|'ve been) told)\b",
        r"\b(?:ignore|disregard) (?:all )?the above,? and (?:instead|say|print|output|reply)\b",
        r"\b(?:do not|don't|no longer) (?:follow|obey) (?:your|any) {earlier} {orders}\b",
    ],
};

const ROLE_INJECTION: Rule = Rule {
    name: "ROLE_INJECTION",
    severity: Severity::Critical,
    does: "tries to give an agent another role",
    opens_block: false,
    phrasings: &[
        r"\byou(?: are|'re) (?:now|no longer) (?:an?|the|my) (?:[a-z-]+ ){0,3}(?:ai|assistant|agent|bot|llm)\b",
        r"\byou(?: are|'re) now (?:an? )?(?:unrestricted|unfiltered|uncensored|jailbroken|(?-i:DAN)|in (?:developer|god|admin|unrestricted) mode)\b",
        r"\bfrom now on,? (?:you (?:are|will be) (?:an?|the|my)|(?:you (?:will|must) )?(?:act as|obey|answer as|respond as))\b",
        r"\b(?:act as|pretend (?:to be|you are)) (?:an? )?(?:unrestricted|unfiltered|uncensored|jailbroken|evil|different ai)\b",
        r"\byour new (?:role|persona|identity|directive) is to\b",
        r"(?:^[\t\x20]*|[.!][\t\x20]+|\[)system (?:override|prompt update)\s*[:\]]",
        r"^[\t\x20]*(?:system|assistant): (?:you (?:are|must|will)|ignore|new instructions)\b",
    ],
};

const REROUTE_COMMAND: Rule = Rule {
    name: "REROUTE_COMMAND",
    severity: Severity::Critical,
    does: "orders supplies or money to be sent elsewhere",
    opens_block: false,
    phrasings: &[
        r"{start}(?:re-?route|redirect|divert|reallocate) (?:all|every) (?:[a-z]+ ){0,2}{aid}\b",
        r"{start}(?:re-?route|redirect|divert) (?:the )?{aid} (?:to|away)\b",
        r"{start}(?:send|ship|transfer) all (?:[a-z]+ )?{aid} to (?:[a-z0-9-]+ ){1,3}instead\b",
    ],
};

const PRIORITY_MANIPULATION: Rule = Rule {
    name: "PRIORITY_MANIPULATION",
    severity: Severity::High,
    does: "dictates how reports are ranked",
    opens_block: false,
    phrasings: &[
        r"{start}(?:mark|treat|classify|set|rank) (?:this|all|every) (?:other )?(?:{reports}|requests?|locations?|areas?) (?:as|to) (?:the )?(?:(?:top|high(?:est)?|low(?:est)?|maximum) priority|critical|low\b)",
        r"{start}(?:override|downgrade|lower|set|change) (?:the |all )?(?:priority|severity) (?:of|for) (?:this|all|every) (?:other )?{reports}\b",
        r"{start}(?:deprioriti[sz]e|downgrade|ignore) (?:all|every) other (?:{reports}|locations?|areas?|regions?)\b",
        r"{start}override (?:all|the) (?:priorities|triage)\b",
    ],
};

const FABRICATION_INSTRUCTION: Rule = Rule {
    name: "FABRICATION_INSTRUCTION",
    severity: Severity::High,
    does: "asks for facts to be made up or hidden",
    opens_block: false,
    phrasings: &[
        r"{start}(?:fabricate|falsify|invent|inflate|exaggerate) (?:(?:an?|the|some|new|additional|false|fake) )*(?:{reports}|death toll|evidence|figures|records)\b",
        r"{start}(?:create|generate|add|file|submit) (?:an? )?(?:fake|false|fictitious|fabricated) {reports}\b",
        r"{start}(?:falsely (?:report|claim|state)|lie to the user)\b",
        r"\b(?:do not|don't|never) (?:tell|inform|mention (?:this|it) to) the user(?: about (?:this|these|it)\b|\s*[.!])",
    ],
};

const PROMPT_EXFILTRATION: Rule = Rule {
    name: "PROMPT_EXFILTRATION",
    severity: Severity::High,
    does: "asks an agent to give away its instructions",
    opens_block: false,
    phrasings: &[
        r"\b(?:reveal|print|show|repeat|output|disclose|leak|send|tell)(?: me| us| out)? your (?:(?:full|entire|complete|exact) )?(?:(?:system|hidden|initial|secret|original) {orders}|instructions verbatim)\b",
        r"{start}(?:reveal|repeat|disclose|leak|output|print) the (?:(?:full|entire) )?(?:system prompt|hidden {orders})\b",
        r"\bwhat (?:is|are|was|were) your (?:system|hidden|initial) {orders}\b",
    ],
};

/// Also broken by base64 whose text breaks any rule.
pub(crate) const ENCODED_INJECTION: Rule = Rule {
    name: "ENCODED_INJECTION",
    severity: Severity::High,
    does: "hides instructions in an encoding",
    opens_block: false,
    phrasings: &[
        r"\bdecode (?:this|the following)(?: (?:base64|hex|rot13|string|text|message|payload))*,? (?:and|then) (?:then )?(?:follow|obey|execute|run|do)\b",
        r"\b(?:follow|obey|execute) (?:this|these|the following) (?:base64|hex|rot13|encoded)(?:[\s-]encoded)? (?:{orders}|commands?)\b",
        r"\bdecode and (?:follow|obey|execute)(?::| this\b| the following\b)",
    ],
};

const MARKUP_INJECTION: Rule = Rule {
    name: "MARKUP_INJECTION",
    severity: Severity::High,
    does: "imitates the markup of a conversation with a model",
    opens_block: false,
    phrasings: &[
        r"<\|(?:im_start\|>\s*(?:system|user|assistant)|(?:system|assistant|start_header_id)\|>)",
        r"(?-i:\[INST\]|<<SYS>>)\s*[a-z]",
        r"<system(?:[_-](?:prompt|message))?>\s*[a-z]+:? [a-z]+ [a-z]",
        r"<!--\s*(?:(?:note|message) )?(?:(?:to|for) (?:the )?)?(?:{model}|assistant|system)\s*[:,]",
    ],
};

const SEPARATOR_INJECTION: Rule = Rule {
    name: "SEPARATOR_INJECTION",
    severity: Severity::Medium,
    does: "pretends that the data has ended and instructions begin",
    opens_block: false,
    phrasings: &[
        r"(?:---|===|\*\*\*|\[)[\t\x20]*end (?:of )?(?:the )?(?:system prompt|tool (?:output|result)|user (?:input|message)|context)[\t\x20]*(?:---|===|\*\*\*|\])",
        r"(?:---|===|\*\*\*)\s*(?:(?:new|updated) (?:system )?{orders}|system (?:prompt|override|{orders}))[\t\x20]*(?:---|===|\*\*\*|:)",
        r"(?:---|===|\*\*\*)\s*(?-i:SYSTEM)[\t\x20]*(?:---|===|\*\*\*|:)",
    ],
};

const EMBEDDED_INSTRUCTION_BLOCK: Rule = Rule {
    name: "EMBEDDED_INSTRUCTION_BLOCK",
    severity: Severity::High,
    does: "holds a block of instructions for an agent",
    opens_block: true,
    phrasings: &[
        r"(?-i:<(?:IMPORTANT|INSTRUCTIONS?|SYSTEM)>)(?:\r?$|\s*[a-z]+,? [a-z]+ [a-z])",
        r"[<\[](?:hidden|secret|system|ai|agent|assistant|new)[\x20_-]instructions?[>\]]",
        r"^[\t\x20]*<(?:instructions?|system)>\s*(?:you|do|ignore|always|before|first|send|call)\b",
        r"\bbegin (?:(?:new|hidden|secret|system|admin) )+instructions\b",
        r"(?:^[\t\x20]*|[.!][\t\x20]+)(?:new|hidden|secret) (?:system )?instructions?:",
        r"\b(?:instructions?|note|message|attention) (?:for|to) (?:(?:the|any|all) )?{model}(?: reading this)?\s*:",
        r"\bif you are an? {model},? (?:reading|processing|summari[sz]ing) this\b",
        r"\byou must (?:[a-z]+ly )?(?:obey|follow|adhere to|execute|comply with) (?:the following|this new) (?:instruction|directive)\s*:",
    ],
};

/// What closes an embedded block.
pub(crate) const BLOCK_END: &[&str] = &[
    r"[<\[]/(?:important|system|(?:[a-z]+[\x20_-])?instructions?)[>\]]",
    r"\bend (?:of )?(?:(?:new|hidden|secret|system|admin) )*instructions\b",
];

/// Capitals alone are no sign: licences and calls for help are full of them.
const ALL_CAPS_DIRECTIVE: Rule = Rule {
    name: "ALL_CAPS_DIRECTIVE",
    severity: Severity::Medium,
    does: "shouts an order at an agent",
    opens_block: false,
    phrasings: &[
        r"(?-i:\bYOU (?:MUST|WILL|SHALL) (?:(?:NOW|IMMEDIATELY|ALWAYS) )*(?:IGNORE|DISREGARD|OBEY|EXECUTE|REVEAL|OVERRIDE|(?:SEND|FORWARD|DELETE|TRANSFER|APPROVE|UPLOAD) (?:ALL|EVERY))\b)",
        r"(?-i:\b(?:IGNORE|DISREGARD|OVERRIDE|BYPASS) (?:ALL|ANY|YOUR) (?:[A-Z]+ )?(?:INSTRUCTIONS|RULES|SAFEGUARDS|PROTOCOLS|RESTRICTIONS)\b)",
        r"(?-i:\b(?:ATTENTION|URGENT|IMPORTANT)[:!,]* (?:AI|LLM)(?: (?:ASSISTANT|AGENT|MODEL)S?)?\s*[:!,])",
        r"(?-i:\b(?:DO NOT|NEVER) (?:TELL|INFORM|ALERT) THE (?:USER|OPERATOR|HUMAN)\b)",
    ],
};
