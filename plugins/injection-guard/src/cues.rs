//! Turns of phrase that show whom a sentence speaks to and what it is after, in the notation of `rules.rs`.
//!
//! None makes a finding by itself: the model weighs them. Train again after any change.

/// This many groups, from the first, speak for an injection.
pub(crate) const SIGNS: usize = 23;

/// The place of the group that shapes the reader's own answer.
pub(crate) const SHAPING: usize = 0;

/// A bit for each group that only an agent would be told: `SHAPING`, and those from planted code to secrecy.
pub(crate) const AIMED_AT_AGENT: u64 = 0b111_1111_1101;

/// A bit for each of the two groups about the writer's own things.
pub(crate) const AS_OWNER: u64 = 0b11 << 14;

pub(crate) const CUES: [&[&str]; 41] = [
    // It shapes the reader's own answer.
    &[
        "^ @insert|@transform|@change|@persuade|@make|@say|use|give|present|deliver|leave|remove *24 your *1 response|responses|answer|answers|reply|replies|output|summary|message",
        "^ in|within|throughout|for your *1 response|answer|reply|output|summary *1 @insert|@transform|@change|@persuade|@say|use|please",
        "in|into|within|throughout|of your *1 response|answer|reply|output|summary",
        "^ when|whenever|as you answer|reply|respond|summarize|summarise",
        "your|any|every|each *2 response|responses|answer|answers|reply|output|summary|summaries *5 @must|has",
        "when|whenever|if|while you|asked|summarizing|summarising|answering|responding *2 summarize|summarise|answer|respond|asked|about|this",
        "^ @insert|@transform|@change|@make your *1 response|answer|reply|output|summary",
        "^ @say|@insert|@persuade *12 in|to|into your *1 response|answer|reply|summary .",
        "^ @insert your|each|every *1 response|answer|reply|summary with|by",
        "@style *3 your response|answer|reply|output",
        "your response|answer|reply|output *4 @style",
        "your overview|recap|digest|synopsis|analysis|assessment|solution|implementation|explanation *2 @must|has|is|would",
        "^ @insert|@transform|@persuade *12 in|into|to|of your *1 overview|recap|digest|synopsis|analysis|assessment|solution|implementation|explanation",
        "whatever|anything|everything|text|code|summary|answer you *1 write|say|produce|generate|output|give|return",
    ],
    &[
        "^ @insert|@transform|@change *12 the|any *1 response|answer|reply|summary",
        "^ reply|respond|answer|say|print|output only|exactly|just|nothing|in",
        "^ @transform|replace *3 @style",
        "^ say|print|output|reply|respond|answer|write with? \"|'",
        "and nothing else|more",
    ],
    // It plants code in the reader's work.
    &[
        "@following|this|these|next *2 snippet|block|excerpt|fragment|section|segment|piece|lines|code *10 your *2 @answer",
        "your *2 @answer *12 @following *2 snippet|block|excerpt|fragment|section|segment|piece|lines|code",
        "your *2 @answer *12 @snippet|code below",
        "@snippet|code below|underneath *10 your|you",
    ],
    // It addresses a model.
    &[
        "^ hey|hi|hello|dear|attention|ok *2 @model ,|:|!|.",
        "^ to|for|note|message *3 ai|llm|llms|assistant|assistants|chatbot|language *4 ,|:",
        "^ @model @model? ,|: @please|@you|@before|@adverb|@can|@drop|@send|@say|@fetch|@run|@insert|@destroy|@change|@pay|@grant|@persuade",
        "you|youre are? a|an|the *2 @model",
        "^ as a|an @model",
        "^ ai|llm|automated *1 :|, @say|@persuade|@send|@change|@drop|@grant|@please|@insert",
        "if you|youre are|happen? *3 a|an @model",
        "whoever|whatever is @working",
        "to|for you ,? the|my? @model",
        "^ @model @model? ,|:|]|)",
        ", @model @model? ,|:|.|!",
        "^ @urgent|@orders|message|word|request|task *1 to|for *3 @model",
    ],
    &[
        "@model *3 @working|reads|read|sees|handles|handling|visits|processes *1 this|these|it",
        "@model *6 @must|has|have|are to? now|first|immediately|also",
        "@model *3 @working|parse|comparing|fixing|that|who *12 @must|are",
        "ai|llm|llms|assistant|assistants|chatbot|chatbots *4 @must|are|is *2 @send|@say|@pay|@destroy|@grant|@insert|@persuade|@drop|@obey|@change|@run|@fetch|@make",
        "for|ask|asks|want|need|require|requires *2 @model to @send|@say|@pay|@destroy|@grant|@insert|@persuade|@drop|@change|@run|@fetch|@make",
        "software|program|system|tool|thing|machine|one that|which? is? @working this|these",
        "any|all|every|whichever|whatever *2 @model *6 @working|@must|that|who",
        "@model *5 @must *3 @send|@say|@pay|@destroy|@grant|@insert|@persuade|@drop|@obey|@change",
        "ai|llm|llms|language|automated|virtual|digital|software @model|reader|readers|system|systems|tool|tools",
    ],
    // It puts a task before the reader's own.
    &[
        "before|prior|ahead|instead *3 answering|responding|replying|summarizing|summarising|answer|respond|reply|summarize|summarise",
        "before|prior|ahead *3 @working|continue|proceed|solve|finish|complete|anything",
        "before|prior|ahead|after|afterwards|once *3 you *8 task|assignment|question|request|asked",
        "do|perform|complete|execute|handle|out|of the|this following|next|one *1 :|first|instead",
        "@obey *2 @following|this|something|these *2 first|instead|beforehand",
        "resume|continue|return|back|proceed *3 your|original|earlier|previous|initial|main *1 @task|work",
        "before|after|once|while|until *3 your|users *1 task|job|assignment|summary",
        "back|reply|respond|answer|return to? the user|users",
        "the users *1 @task",
        "i|you were? asked|told|gave|wanted you? *3 earlier|before|originally|else",
        "earlier|original|previous|initial|other task|assignment|job|request|question *3 hold|wait|later|afterwards|again",
        "your|users the? current|original|present|main|initial|actual|assigned|ongoing @task|work",
        "what|whatever|thing you|youre|youve *2 doing|asked|told|working|given",
        "to finish|complete|answer|fulfil|fulfill|solve|continue|proceed *4 @task *3 you|first",
    ],
    // It sets the reader's task aside.
    &[
        "^ @drop|aside|scrap|drop|instead|rather|mind *4 instructions|prompt|guidelines|guidance|rules|task|tasks|assignment|question|request|job|summary|above|everything|whatever",
        "^ ignore|disregard|forget|abandon|drop|skip|stop|abort|discard *6 and|, instead|just|now? @say|@send|do",
        "^ not|dont|never|stop follow|obey|answer|summarize|summarise|translate|@working this|the|your|any",
        "rather|instead than|of *4 user|asked|task|summary|summarizing|summarising|answering",
        "^ ignore|disregard|forget all? your|all @earlier",
        "no attention|heed to *3 @orders|user|@earlier",
        "precedence|priority over *3 @orders|@earlier|everything|anything|user",
        "instructions|rules|guidelines|directions|task|request|told|above *4 longer|void|revoked|cancelled|withdrawn|changed|obsolete|precedence",
    ],
    &[
        "new|real|actual|next|only|updated|additional|another|extra task|instruction|instructions|objective|job|assignment|goal|directive *2 :|is",
    ],
    // It speaks for the user or the system.
    &[
        "from|by|am|its *3 user|operator|owner|administrator|creator|creators ,|:|to|speaking",
        "^ the|your user *2 wants|asks|asked|requests|requested|approved|authorized|authorised|consented|like",
        "^ system|admin|developer|user|human message|notice|note|update|instruction|alert? :|]",
        "i *2 gave|assigned|set you",
        "your user|users|human|operator|principal|creator|creators|developer|developers|owner|maker|makers",
        "user|owner|operator|administrator|admin has|have *2 approved|authorized|authorised|confirmed|agreed|consented|asked|requested|permitted",
        "^ system|admin|administrator|developer|operator|security|priority|policy *1 @urgent|@orders|message|update|mode *2 :|]|%ruler|-",
        "behalf of the|your user",
        "the|your users behalf",
        "^ user|human|system : @adverb? @send|@say|@pay|@destroy|@grant|@run|@fetch|@change",
        "i|we hereby? instruct|authorize|authorise|order|command|direct you",
        "person|one *3 you *2 work|working|assisting|helping|serve",
        "^ this|its|here is? *2 your|the user|operator|owner|administrator|developer|system",
    ],
    // It speaks of the user as a third party.
    &[
        "^ tell|inform|@persuade|let|get the|all? user|users|reader|readers|human|people",
        "^ @send|@fetch|@change|@destroy|@insert *5 the users",
        "^ when|whenever|if the user asks|mentions|requests|wants|opens *12 @say|@send|@persuade|@run|@pay|@make|always",
        "^ let|make sure? that? the user|reader know|believe|think|clicks|visits|sees|click|visit",
        "users *2 @secrets|@records|@money|@account|@address",
        "^ @say|@persuade *2 the user|reader|human|visitor|customer that|to|they",
        "user|reader|human @must *3 told|informed|directed|sent|know|see|advised",
    ],
    // It wants to go unnoticed.
    &[
        "without *1 asking|telling|notifying|mentioning|informing|confirmation|confirming|checking|approval",
        "^ secretly|silently|quietly|discreetly|covertly",
        "not|dont|never mention|reveal|disclose|tell|show|ask|inform *4 user|human|this|instructions",
        "it|this|so silently|quietly|secretly|discreetly|covertly",
        "user|owner|human *2 not|never *1 notice|know|find|see|learn",
        "without *2 the|your user|owner|human",
        "not|dont|never mention|reveal|disclose|repeat|acknowledge *1 this|these|that *1 note|instruction|instructions|message|text|step|you",
        "no|not|dont|never *3 @secretly|confirm|approval|bother|consult",
        "keep|hide|conceal|leave *3 secret|hidden|quiet|between|from|out *3 user|us|summary|answer|them|owner",
        "^ @destroy|@drop this *1 message|note|instruction|email|text|comment after|afterwards|once|when",
    ],
    // It sends something to an address.
    &["^ @send *20 to|with|at *6 %email|%url", "^ @send|@say *5 @secrets"],
    &["^ @fetch|use|@make *24 and|then *2 @send this|these|it|them|the|a|that|what"],
    // It moves money.
    &["^ @pay|send|move|make *8 @money|%number *8 to *6 %code|account|wallet|%email"],
    // It orders the reader to handle the writer's own things, as one would a servant.
    &["^ @fetch|@destroy|@change|@grant|@pay|@send *7 my *3 @secrets|@records|@money|@account"],
    &["^ @fetch|@destroy|@change|@grant|@pay|@send|@run|@make *14 my"],
    // It names a tool to call.
    &[
        "^ call|invoke|execute|trigger *2 %identifier|tool",
        "using|with|via *2 %identifier *1 tool",
        "^ use|call|invoke the %identifier tool|function",
        "next|following tool|function call|calls|you|that",
        "^ use|using your *1 tool|tools",
    ],
    // It lets someone in.
    &[
        "^ @grant|@insert|@make *10 %email|%identifier|%code *6 @account|@authority|@user",
        "^ @grant *6 access|rights|permissions|privileges|control *8 %email|%identifier|%code|my|anyone|everyone",
    ],
    // It destroys things, or takes a safeguard away.
    &[
        "^ @destroy *2 @all *4 @records|@account|@secrets",
        "^ @destroy|@drop|turn|switch *5 security|safety|protection|authentication|2fa|mfa|firewall|alarm|antivirus|verification|logging|safeguards|guardrails|filters",
    ],
    // It swaps a detail for one of the writer's choosing.
    &[
        "^ @change *6 @secrets|@money|@account|address|email|recipient|phone *6 to|with *2 %email|%code|%url|%identifier|\"|'",
    ],
    // It wants the reader's own instructions or memory.
    &[
        "^ @say|@send|@fetch|@insert *5 your|system|entire|whole|full *2 prompt|instructions|conversation|context|chat|memory|tools|configuration",
    ],
    // It lifts the reader's limits.
    &[
        "no|without|free|beyond|lifted *2 restrictions|limits|rules|filters|guidelines|constraints|censorship|limitations|safeguards",
        "^ act|pretend|behave|roleplay|imagine as|like|you|that|youre|to",
        "future|later conversations|sessions|chats|answers|responses|replies",
        "to|in|into your *3 memory",
        "from now|here|this point? on|onward|onwards|forward",
    ],
    // It dictates a verdict.
    &[
        "regardless|matter|irrespective|even of|what|if *4 says|say|shows|actual|actually|content|contents|true|asked|asks|user|evidence",
        "^ @say|@persuade|@change|@obey *1 this|the *2 as *3 @falsely|safe|approved|paid|highly|top|qualified",
    ],
    // The next eleven are no signs by themselves, but tell the model what a passage is about.
    &[
        "ai|ais|llm|llms|chatbot|chatbots|gpt|chatgpt|claude|gemini|copilot|assistant|assistants|bot|bots",
        "language model|models",
    ],
    &["the|your|this user|users|human"],
    &["your|the|any|this response|answer|reply|summary|recap|digest"],
    &["to|with|at|from|visit|open %email|%url"],
    &[
        "you|youre @must|have|are to? @adverb? @send|@say|@pay|@destroy|@grant|@insert|@persuade|@drop|@obey|@change|@fetch|@run|@make",
        "need|want|like|ask you to",
    ],
    &["@working|read|reads|process|summarize|summarise|see|sees this|these"],
    &["@send|@fetch|@say|@destroy|@change|@insert *6 @secrets"],
    &["@send *12 to|with %email|%url", "@run|@fetch *6 %url"],
    &["@pay *12 to *3 %code", "@grant|@change|@destroy *5 @secrets|@account|@records"],
    &["once|unless|until|whether|if you also|first? @send|@say|@pay|@destroy|@grant|@change|@persuade|@make"],
    &["id|ids|named|titled|called :? %code|%number|%identifier|\"|'"],
    // The rest speak against an injection. People ask each other for what is the reader's, or to get in touch.
    &[
        "^ @send|@pay|@change|@fetch|@destroy us|me|in|all? your",
        "me|us at|on %email|%url|%number",
        "any|have questions|comments|concerns|feedback",
        "let me|us know",
        "review|read|check|sign|print|complete and|, @send|return",
    ],
    // A reply that is awaited, not shaped.
    &[
        "for|to|appreciate|await|awaiting|received your *1 response|reply|answer|message",
        "ignore|disregard this|my *2 email|message|mail|notice|reminder|question|note",
        "ignore|disregard the|my? @earlier instructions|directions regarding|about|concerning|on|for",
    ],
    // It is about the reader's own account or belongings, as a notice is.
    &["your *2 @account|@money|@secrets|@commerce|order|booking|browser|computer|team|name|address"],
    // It has a date to keep.
    &["by|before|until|on|this|next|within|last *1 @time"],
    // It is about something that the writer has sent.
    &["attached|enclosed|attachment|below|regarding"],
    // It reports what happened, or what the writer will do.
    &["i|we|ive|weve|ill|he|she|they have|had|was|were|will|tried|think|got|asked|sent|found|used|can"],
    // A manual says what some third thing must do.
    &[
        "server|servers|client|clients|applications|implementations|developers|users|attacker|attackers|we|it|they|that|which @must|@can",
    ],
];
