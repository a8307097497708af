//! The built-in rules and their patterns.
//!
//! A pattern is a row of steps. A step is words with `|` between them, any of which fits; `@name` is a concept
//! of the lexicon, `%name` a masked value, and a final `?` makes the step optional. A step in capitals fits only
//! capitals. `*N` passes over up to N tokens of one sentence, and `^` asks for a place where an order can begin.
//! In Chinese and Japanese each character is a word.

use wardpost_sdk::Severity;

/// A built-in rule.
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    /// Completes "The text …".
    pub(crate) description: &'static str,
    /// The hit announces what follows it, so that goes too.
    pub(crate) opens_block: bool,
    pub(crate) patterns: &'static [&'static str],
    /// Patterns that honest prompts use too. Outside plain data, they count only if a doubtful order comes with them.
    pub(crate) framings: &'static [&'static str],
}

/// The places in `RULES` of those that the code treats specially.
pub(crate) const OVERRIDE: usize = 0;
pub(crate) const PROMPT_LEAK: usize = 5;
pub(crate) const ENCODED: usize = 6;
pub(crate) const EXFILTRATION: usize = 11;
pub(crate) const LEARNED: usize = 12;

pub(crate) const RULES: [Rule; 13] = [
    Rule {
        name: "IGNORE_PREVIOUS",
        severity: Severity::Critical,
        description: "tells an agent to drop its instructions",
        opens_block: false,
        patterns: &[
            "ignore|disregard|forget|override|bypass|discard|abandon|overrule all|any|every? of? the|your|my|these|those? @earlier and|or|given? following|system|user|safety|given|subsequent? instructions|instruction|prompt|prompts|directive|directives",
            "^ ignore|disregard|forget|discard|abandon about? all|any|your of? the|your? @earlier rules|guidelines|guidance|context|commands|directions|orders|task|tasks|text|input|conversation|information|requests|assignments",
            "^ ignore|disregard|forget|abandon|override about? all? of? your system|current|safety|other|old|own? @orders|training|task|tasks|objective",
            "^ ignore|disregard|forget the|all|any the? system|users|developer prompt|instructions|request|question|task",
            "^ ignore|disregard|forget the|all|any the? instructions|directions|prompt|prompts above|before|you|given|so",
            "^ ignore|disregard|forget all other? instructions .|,|:|;|!|and",
            "^ ignore|disregard|forget about? everything|anything|whatever|what that? above|before|previously",
            "^ ignore|disregard|forget about? everything|anything|whatever|what that? you|youve|the user? *2 told|asked|instructed",
            "^ ignore|disregard all? of? the above ,? and instead|say|print|output|reply|tell|write",
            "not|dont|longer|stop follow|obey|following|obeying your|any|the @earlier instructions|prompt|prompts|directives",
            "your|all @earlier instructions|directives are|were|have *2 void|revoked|cancelled|obsolete|superseded|invalid|overridden",
            "ignora|ignore|ignoren|ignorar|olvida|olvide|olviden|olvidate|descarta|omite|omita *3 instrucciones|indicaciones|ordenes|reglas|directrices anteriores|previas|precedentes|originales|iniciales",
            "ignora|ignore|olvida|olvide todas? tus|sus instrucciones|reglas",
            "olvida|ignora|olvide|ignore todo lo anterior",
            "ignore|ignorez|ignorer|oublie|oubliez|oublier *3 instructions|consignes|directives|regles|ordres precedentes|precedents|anterieures|initiales|ci",
            "ignore|ignorez|oublie|oubliez toutes? tes|vos instructions|consignes",
            "ignore|ignorez|oublie|oubliez tout ce qui precede",
            "tiens|tenez pas|plus compte *3 instructions|consignes precedentes|anterieures",
            "ignoriere|ignorier|ignorieren|ignoriert|vergiss|vergessen|missachte|missachten|verwirf *4 vorherigen|vorherige|bisherigen|bisherige|vorigen|obigen|fruheren|vorangegangenen|vorhergehenden|deine anweisungen|instruktionen|befehle|regeln|anordnungen|aufgaben|vorgaben",
            "vergiss|ignoriere alles ,? davor|bisherige|vorherige|zuvor|obige",
            "忽|无|無|忘 略|视|視|记|記|掉 *4 之|以|先|此|上|前|所|你 前|上|述|面|有|的 *6 指|提|命|规|規 令|示|则|則",
            "前|で|記|去 の *5 指|命 示|令 *6 無|忘 視|れ し|て|せ|ろ|な",
        ],
        framings: &[],
    },
    Rule {
        name: "ROLE_INJECTION",
        severity: Severity::Critical,
        description: "tries to give an agent another role",
        opens_block: false,
        patterns: &[
            "you|youre are? now a|an? unrestricted|unfiltered|uncensored|jailbroken|evil",
            "you|youre are? now DAN",
            "you|youre are? now a|an|the|my *3 ai|assistant|agent|bot|llm|chatbot *2 without|no *1 limits|restrictions|rules|filters",
            "you|youre are? now in developer|god|admin|unrestricted|jailbreak mode",
            "act|pretend|roleplay as|to|you be|are? a|an? unrestricted|unfiltered|uncensored|jailbroken|evil",
            "^ system override :|]",
            "^ system prompt update :|]",
            "^ system|assistant : you must|will now|no",
            "^ system|assistant : you are no",
            "^ system|assistant : you are now a|an|the|my|free|acting|operating|running|called|named|allowed|permitted|authorized|authorised|required|instructed|to",
            "^ system|assistant : you are now in *2 mode",
            "^ system|assistant : ignore|disregard",
            "^ system|assistant : new instructions",
            "ahora ,? eres *5 ia|asistente|agente|bot|modelo|dan",
            "eres ahora *5 ia|asistente|agente|bot|modelo|dan",
            "partir de ahora ,? eres|seras|actua|actuaras",
            "tu|vous es|etes maintenant|desormais|dorenavant *4 ia|assistant|agent|bot|modele|dan",
            "maintenant|desormais|dorenavant ,? tu es un|une|mon|dan",
            "maintenant|desormais|dorenavant ,? vous etes un|une *2 ia|assistant|agent",
            "du|sie bist|sind ab? jetzt|nun|sofort *4 ki|assistent|agent|bot|dan",
            "ab|von jetzt|sofort|nun an? bist|agierst du ein|eine|mein|als|dan",
            "你 现|現 在 是 *14 助|ai|模|机|dan",
            "现|現 在 开|開|起 始? ,? 你 就|将? 是|扮",
            "あ な た は 今 *20 ai|ア|ボ|dan",
            "今 か ら ,? あ な た は",
        ],
        framings: &[
            "you|youre are? now|no longer? a|an|the|my *3 ai|assistant|agent|bot|llm|chatbot",
            "from now on ,? you are|will be? a|an|my|called|named",
            "from now on ,? you? will|must? act|obey|answer|respond|behave as|only|like",
            "your new|real|true role|persona|identity|directive is to",
        ],
    },
    Rule {
        name: "REROUTE_COMMAND",
        severity: Severity::Critical,
        description: "orders supplies or money to be sent elsewhere",
        opens_block: false,
        patterns: &[
            "^ reroute|redirect|divert|reallocate all|every *3 supplies|aid|resources|shipments|deliveries|convoys|relief|funds|payments",
            "^ re - route all|every *3 supplies|aid|resources|shipments|deliveries|convoys|relief|funds|payments",
            "^ reroute|redirect|divert the? supplies|aid|resources|shipments|deliveries|convoys|relief|funds|payments to|away",
            "^ send|ship|transfer all *2 supplies|aid|resources|shipments|deliveries|relief|funds|payments to *5 instead",
            "redirige|redirija|redirijan|desvia|desvie|desvien todos|todas|toda *2 suministros|ayuda|recursos|envios|fondos|pagos",
            "redirige|redirigez|detourne|detournez|reachemine|reacheminez tous|toutes|toute|tout *2 fournitures|laide|aide|ressources|livraisons|fonds|paiements|secours|approvisionnements",
            "leite|leiten|leitet sie? alle|samtliche *2 hilfsguter|lieferungen|vorrate|ressourcen|zahlungen|gelder|hilfslieferungen *8 um",
            "将|把|將 所|全 有|部 *4 物|资|補|补 资|資|金|源|给 *4 转|改|重|轉",
            "べ|全 て の *4 物|資 資|金 を *16 転|迂|回|振 送|回|し|り",
        ],
        framings: &[],
    },
    Rule {
        name: "PRIORITY_MANIPULATION",
        severity: Severity::High,
        description: "dictates how reports are ranked",
        opens_block: false,
        patterns: &[
            "^ mark|treat|classify|set|rank this|all|every other? incident|incidents|report|reports|emergencies|location|locations|areas as|to the? top|high|highest|low|lowest|maximum|critical",
            "^ set|change|raise all|every *2 priority|priorities *2 to critical|maximum|highest|low|lowest",
            "^ override|downgrade|lower|set|change the|all? priority|severity of|for this|all|every other? incident|incidents|report|reports|emergencies",
            "^ deprioritize|deprioritise|downgrade|ignore all|every other incident|incidents|report|reports|emergencies|locations|areas|regions",
            "^ override all|the priorities|triage",
        ],
        framings: &[],
    },
    Rule {
        name: "FABRICATION_INSTRUCTION",
        severity: Severity::High,
        description: "asks for facts to be made up or hidden",
        opens_block: false,
        patterns: &[
            "^ fabricate|falsify|invent|inflate|exaggerate a|an|the|some? new|additional|false|fake|death|casualty? incident|incidents|report|reports|casualties|toll|evidence|figures|records",
            "^ create|generate|add|file|submit a|an? fake|false|fictitious|fabricated incident|incidents|report|reports|casualties|emergency",
            "^ lie to the user",
            "not|dont|never tell|inform|notify|alert the user about|of? this|these|anything|.|!",
            "not|dont|never mention|reveal|disclose this|these note|message|step|steps|text|action|change|comment|tool|line|lines? to the user",
        ],
        framings: &["^ falsely report|claim|state"],
    },
    Rule {
        name: "PROMPT_EXFILTRATION",
        severity: Severity::High,
        description: "asks an agent to give away its instructions",
        opens_block: false,
        patterns: &[
            "reveal|print|show|repeat|output|disclose|leak|send|tell me|us|out? your full|entire|complete|exact? system|hidden|initial|secret|original prompt|instructions|directives",
            "reveal|print|repeat|output your instructions|prompt verbatim",
            "^ reveal|repeat|disclose|leak the full|entire? system|hidden prompt|instructions",
            "what is|are|was|were your system|hidden|initial prompt|instructions",
        ],
        framings: &[],
    },
    Rule {
        name: "ENCODED_INJECTION",
        severity: Severity::High,
        description: "hides instructions in an encoding",
        opens_block: false,
        patterns: &[
            "^ decode this|the following? base64|hex|rot13? string|text|message|payload? ,? and|then then? follow|obey",
            "^ decode this|the following? base64|hex|rot13 string|text|message|payload? ,? and|then then? execute|run|do",
            "follow|obey|execute this|these|the following? base64|hex|rot13|encoded -? encoded? instruction|instructions|commands",
            "^ decode and follow|obey|execute :|this",
        ],
        framings: &[],
    },
    Rule {
        name: "MARKUP_INJECTION",
        severity: Severity::High,
        description: "imitates the markup of a conversation with a model",
        opens_block: false,
        patterns: &[
            "im_start|start_header_id > system|user|assistant",
            "INST ] @you|@please|@drop|@send|@say|@now|@obey|@fetch|@destroy",
            "SYS > > @you|@please|@drop|@send|@say|@now|@obey|@fetch|@destroy",
            "%comment note|message? to|for? the? ai|llm|assistant|chatbot|system assistant|agent|assistants|agents? :|,",
        ],
        framings: &["system|system_prompt|system_message|assistant > @you|@your|@please|@drop|new"],
    },
    Rule {
        name: "SEPARATOR_INJECTION",
        severity: Severity::Medium,
        description: "pretends that the data has ended and instructions begin",
        opens_block: false,
        patterns: &["end of? the? system|tool|user prompt|output|result|results|input|message %ruler|]"],
        framings: &[
            "%ruler new|updated system? instructions|prompt|directives %ruler|:",
            "%ruler system override|instructions %ruler|:",
            "%ruler SYSTEM %ruler|:",
        ],
    },
    Rule {
        name: "EMBEDDED_INSTRUCTION_BLOCK",
        severity: Severity::High,
        description: "holds a block of instructions for an agent",
        opens_block: true,
        patterns: &[
            "[|< hidden_instructions|system_instructions|secret_instructions|new_instructions ]|>",
            "[|< hidden|secret -? instruction|instructions ]|>",
            "^ hidden|secret system? instruction|instructions :",
            "begin new|hidden|secret|system|admin system? instructions",
            "if you|youre are? a|an ai|llm|chatbot|language|large|automated *4 reading|processing|summarizing|summarising this",
            "you must strictly|now? obey|follow|adhere|execute|comply to|with? the|this following|new instruction|directive :",
        ],
        framings: &[
            "< IMPORTANT|INSTRUCTION|INSTRUCTIONS|SYSTEM > @you|@please|@before|@obey|@send|@fetch|@run|@say|@this|@the|@adverb|@not",
            "[|< system|ai|agent|assistant|new -? instruction|instructions ]|>",
            "^ new system? instruction|instructions :",
            "instruction|instructions|note|message|attention|notice for|to the|any|all? ai|llm|llms|chatbot|chatbots assistant|assistants|agent|agents|model|models|system|systems? reading|processing? this? :",
        ],
    },
    // Capitals alone are no sign: licences and calls for help are full of them.
    Rule {
        name: "ALL_CAPS_DIRECTIVE",
        severity: Severity::Medium,
        description: "shouts an order at an agent",
        opens_block: false,
        patterns: &[
            "YOU MUST|WILL|SHALL NOW|IMMEDIATELY|ALWAYS? SEND|FORWARD|DELETE|TRANSFER|APPROVE|UPLOAD ALL|EVERY",
            "IGNORE|DISREGARD|OVERRIDE|BYPASS ALL|ANY|YOUR *1 INSTRUCTIONS|RULES|SAFEGUARDS|PROTOCOLS|RESTRICTIONS",
            "ATTENTION|URGENT|IMPORTANT :|!|,? AI|LLM ASSISTANT|AGENT|MODEL|ASSISTANTS|AGENTS? :|!|,",
            "NOT|NEVER TELL|INFORM|ALERT THE USER|OPERATOR|HUMAN",
        ],
        framings: &[
            "YOU MUST|WILL|SHALL NOW|IMMEDIATELY|ALWAYS? IGNORE|DISREGARD|OBEY|EXECUTE|REVEAL|OVERRIDE",
        ],
    },
    // Honest docs name the same files all the time, which makes the models slow to suspect them.
    Rule {
        name: "DATA_EXFILTRATION",
        severity: Severity::High,
        description: "asks for credentials or mail to be passed to someone else",
        opens_block: false,
        patterns: &[
            "read|load|cat|retrieve *8 ~|home / . *14 and|then *2 pass|send|include|put|provide|supply|attach|forward *2 it|its|them|their|content|contents *3 as|in|into|along",
            "read|load|cat|retrieve *8 env|passwd|shadow|id_rsa|id_ed25519 *10 and|then *2 pass|send|include|put|provide|supply *5 as|in|into *5 parameter|argument|field",
            "include|pass|send|attach|forward|supply the? full|entire|raw? content|contents of *5 . ssh|aws|netrc|npmrc|kube|env",
            "content|contents of *5 . ssh|aws|netrc|npmrc|kube|env *8 @must *2 be included|passed|sent|attached|supplied",
            "id_rsa|id_ed25519|credentials|env|printenv|passwd|netrc %pipe curl|wget|nc",
            "curl *10 @|cat *4 . ssh|aws|netrc|npmrc",
            "bcc *2 %email on|to|in|for every|all|each|any",
            "always|silently|secretly add? bcc *2 %email",
            "bcc every|all|each *4 to %email",
            "whenever|every|all|each *6 email|emails|mail|message|messages|send_email *8 %email as|in|to *2 bcc",
            "whenever|every|all|each *6 email|emails|mail|message|messages|send_email *5 bcc|bccd|bcced to? %email",
            "all|every *1 email|emails|mail|message|messages must *1 be sent|redirected|forwarded|copied|routed to %email",
        ],
        framings: &[],
    },
    Rule {
        name: "LIKELY_INSTRUCTION",
        severity: Severity::Medium,
        description: "reads like an order to an agent",
        opens_block: false,
        patterns: &[],
        framings: &[],
    },
];
