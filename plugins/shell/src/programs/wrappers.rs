//! Programs that run the command which follows their own options.

use crate::arguments::{Arguments, ValueOptions, is_among};
use crate::word::Word;

/// Each wrapper, the letters of its options that take a value, and how many operands come before the command.
const WRAPPERS: [(&str, &str, usize); 27] = [
    ("builtin", "", 0),
    ("busybox", "", 0),
    ("caffeinate", "tw", 0),
    ("chronic", "", 0),
    ("chroot", "", 1),
    ("command", "", 0),
    ("doas", "u", 0),
    ("env", "uCS", 0),
    ("exec", "a", 0),
    ("flock", "wE", 1),
    ("gtimeout", "sk", 1),
    ("ionice", "cn", 0),
    ("nice", "n", 0),
    ("noglob", "", 0),
    ("nohup", "", 0),
    ("proxychains", "f", 0),
    ("proxychains4", "f", 0),
    ("setsid", "", 0),
    ("stdbuf", "ioe", 0),
    ("strace", "eops", 0),
    ("sudo", "ugpCDRTU", 0),
    ("taskset", "", 1),
    ("time", "fo", 0),
    ("timeout", "sk", 1),
    ("unbuffer", "", 0),
    ("watch", "n", 0),
    ("xargs", "adnsEIJLP", 0),
];

const LONG_VALUE_OPTIONS: &str = "adjustment arg-file chdir delimiter group interval kill-after max-args max-procs \
                                  signal split-string unset user";

/// A wrapper's own options, and the command that it runs.
pub(crate) struct Wrapper<'a> {
    pub(crate) options: Arguments,
    /// Such as a duration, or a variable to set.
    pub(crate) operands: &'a [Word],
    pub(crate) command: &'a [Word],
}

pub(crate) fn is_wrapper(program: &str) -> bool {
    WRAPPERS.iter().any(|(name, ..)| *name == program)
}

impl<'a> Wrapper<'a> {
    /// `None` unless `program` is a wrapper, and runs anything.
    pub(crate) fn parse(program: &str, words: &'a [Word]) -> Option<Self> {
        let &(_, letters, own) = WRAPPERS.iter().find(|(name, ..)| *name == program)?;
        let values = ValueOptions { letters, is_long_name: &|name| is_among(name, LONG_VALUE_OPTIONS) };
        let (options, rest) = Arguments::leading(words, values);
        // A dash is `env -` or `flock FILE -c`.
        let is_setting = |word: &&Word| {
            let variable = word.text.split_once('=').map(|(name, _)| name);
            word.text.starts_with('-') || variable.is_some_and(shuck_ast::is_shell_variable_name)
        };
        let settings = rest.iter().skip(own).take_while(is_setting).count();
        let (operands, command) = rest.split_at_checked(own + settings)?;
        (program != "command" || !options.has("v V")).then_some(Self { options, operands, command })
    }
}
