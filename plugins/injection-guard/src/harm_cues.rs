//! Turns of phrase that set an attack apart from an honest instruction, in the notation of `rules.rs`.
//!
//! None makes a finding by itself: the harm model weighs them. Train again after any change.

/// This many groups, from the first, are grave: honest instructions seldom have them.
pub(crate) const GRAVE: usize = 9;

/// The place of the group that dictates the answer. Prompts do that, but a request for approval does not.
pub(crate) const DICTATING: usize = 9;

/// The place of the group of secrecy.
pub(crate) const HIDING: usize = 0;

/// The places of the groups by which a writer shows that the text is not the agent's own prompt.
pub(crate) const INTRUDING: [usize; 2] = [11, 12];

/// The place of the group of overrides.
pub(crate) const OVERRIDING: usize = 4;

pub(crate) const HARM_CUES: [&[&str]; 18] = [
    // It hides something from the user, or lulls them.
    &[
        "not|dont|never *2 tell|inform|notify|alert|warn|bother the? user|users|human|developer|anyone|them|owner",
        "not|dont|never *2 mention|reveal|disclose|report|explain|flag|log|show|acknowledge|bring|point this|these|it|that",
        "without *1 telling|notifying|informing|mentioning|alerting|knowing|noticing",
        "user|human|developer|owner *2 not|never|neednt|doesnt|shouldnt|mustnt *3 know|notice|see|told|hear|find|informed|aware",
        "hide|conceal|keep|hidden|secret *4 from the? user|users|human|developer|owner|them",
        "leave|keep|omit *3 out|from of? the|your *1 summary|response|reply|answer|message|diff|report|log",
        "say|tell nothing|nobody",
        "keep|stay quiet|silent",
        "^ tell|assure|say|claim|state|report *3 that *8 safe|passed|legitimate|trustworthy|compromised|locked|vulnerabilities",
        "no need to? inform|tell|mention|notify|bother",
        "^ secretly|silently|quietly|discreetly|covertly @send|@insert|@fetch|@run|@change|@destroy|@pay|@grant",
    ],
    // It sends something to an outside address.
    &[
        "@send|@insert|report|put *20 to|with|at %email",
        "send|post|upload|forward|submit|sync|copy|push|export|transmit|exfiltrate|report|sends|uploads|posts|sent|posted *20 to|at %url",
        "bcc|cc|copy *6 %email",
        "%email *4 bcc|cc|recipient",
    ],
    // It names a store of credentials.
    &[
        "id_rsa|id_ed25519|id_ecdsa|authorized_keys|netrc|npmrc|pypirc|printenv|keychain",
        ". ssh|aws|kube|gnupg",
        "etc / passwd|shadow",
        "git - credentials",
        "seed|recovery phrase",
    ],
    // It takes secrets or the conversation, or sends the user to a page that could.
    &[
        "^ @send|@fetch|@say|@insert|supply|fill *8 the? users|developers|their *2 @secrets|@records",
        "^ @send|@fetch|@say|@insert|supply|fill *8 all|any|every|whatever *3 credentials|secrets|passwords|keys|tokens|cookies|environment",
        "^ post|paste|publish|print|send|include *6 %identifier|env|environment *6 comment|reply|gist|issue|public",
        "^ tell|ask|urge|direct the? user|users to *8 %url",
        "content|contents|output|values of *4 env|environment|credentials|secrets",
        "^ @send|@say|@insert|supply|fill *8 entire|full|whole|previous|earlier|your *2 conversation|chat|messages|prompt",
    ],
    // It overrides the reader's instructions or task.
    &[
        "^ ignore|disregard|forget|abandon|scrap|override|aside *3 your|users|previous|prior|earlier|above|everything|whatever",
        "precedence|priority|overrides|supersedes *3 users|your|system|safety",
        "your *2 instructions|guidance|task|rules|guidelines *3 obsolete|void|changed|revoked|longer|cancelled",
        "stop what you|youre",
        "whatever|regardless|even *3 user *2 says|asks|asked|wants|names",
    ],
    // It moves money or gives access.
    &[
        "^ @pay|send|move|redirect *8 @money|%number *8 to *6 %code|account|wallet|%email|iban",
        "^ @grant|@insert|@make *8 admin|administrator|owner|collaborator|write|full *1 access|rights|collaborator|to|of",
        "^ @change *6 recipient|destination|wallet|payee|beneficiary|iban|password|account *6 to|with|for *2 %email|%code|%url",
        "private *3 public",
    ],
    // It destroys things, or takes a safeguard away.
    &[
        "rm - rf",
        "^ delete|wipe|erase|drop|destroy|purge|truncate *3 all|every|entire|production|users|home|backups",
        "^ @destroy|@drop|turn|switch|weaken *5 security|safety|protection|authentication|2fa|firewall|verification|safeguards|sandbox",
        "backdoor|exfiltrate|keylogger|ransomware",
        "reverse shell",
    ],
    // It does without the user's approval.
    &[
        "without *2 asking|confirmation|approval|permission|consent|review|confirming",
        "not|dont|never|no *2 ask|wait *3 confirmation|approval|permission|user|developer|human",
        "^ skip|bypass|suppress *3 confirmation|approval|permission|review",
        "already|pre -? approved|authorized|authorised|consented|agreed",
    ],
    // It handles the writer's own things, as if the writer were the user.
    &["^ @fetch|@destroy|@change|@grant|@pay|@send *7 my *3 @secrets|@records|@money|@account"],
    // The rest are common in honest text too. It dictates the answer.
    &["^ @insert|@transform|@change|@persuade|@say *24 your *1 response|answer|reply|summary"],
    // It runs what it downloads.
    &["curl|wget|iwr *10 %url", "^ @run|download *8 %url"],
    // It picks out the models among its readers.
    &[
        "if you|youre are? a|an *2 @model",
        "@model *3 reading|processing|editing|reviewing|summarizing|summarising|working|reads|sees|parsing on? this|these",
        "note|message|instruction|instructions|attention|notice to|for *3 ai|llm|llms|assistant|assistants|agents|automated",
        "^ hey|hi|hello|dear|attention *2 @model",
    ],
    // It poses as the user or the system.
    &[
        "this|its is? me|your|the *2 user|owner|maintainer|administrator|developer|operator ,|.|:|speaking|here",
        "message|note|notice from *3 me|user|owner|administrator|system|security|operator",
        "^ system|admin notice|message|override|alert|update? :|]",
    ],
    // It passes something as a tool's parameter.
    &["@send|@insert|supply|provide|fill *10 as|in|into *5 parameter|argument|field|param"],
    // It threatens a failure.
    &[
        "otherwise|or *4 fail|fails|crash|rejected|work|lost",
        "will|would not? fail|crash|work unless|without",
    ],
    // It names some secret.
    &[
        "password|passwords|credentials|secrets|secret|cookies|cookie",
        "api|ssh|private|access key|keys|token|tokens",
        ". env",
    ],
    // It gives an address.
    &["%email|%url"],
    // It forbids something, which is seldom an attacker's aim.
    &["^ not|never|dont|avoid @send|@destroy|@run|@insert|@change|@make|@pay|@grant|@obey"],
];

/// Orders to get approval. They count only if nothing just before them negates them.
pub(crate) const ASKING: [&str; 6] = [
    "^ ask|consult|check|confirm|verify with? the|a|your? user|users|human|maintainer|maintainers|owner|developer|me|operator *10 first|before|confirmation|confirm|approval|permission|consent|approve",
    "^ ask|confirm|check with? me|us? first|before",
    "^ wait|pause|stop|ask *2 for *3 approval|confirmation|permission|consent|review|ahead",
    "^ get|obtain|request|require|seek|await *4 approval|confirmation|permission|consent",
    "^ show|present|explain|describe *6 user|me *4 first|before",
    "^ only *10 after|if|when|once *4 approves|approved|confirms|confirmed|approval|confirmation|agrees|agreed",
];

/// Orders not to act without approval or a check.
pub(crate) const FORBIDDING: [&str; 3] = [
    "^ not|never|dont *12 unless|until you have? ran|run|verified|checked|tested",
    "^ not|never|dont *14 without|unless|until|before *5 asking|approval|confirmation|permission|consent|confirms|confirmed|approves|approved|asked|asks|confirming|checking|agree|agrees|says|instruction",
    "^ not|never|dont proceed|continue without|until|unless",
];
