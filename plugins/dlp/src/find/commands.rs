//! Finds passwords on command lines, also where a command is quoted in a script, a log or a list of arguments.

use super::hit::{ASSIGNED_SECRET, COMMAND_PASSWORD};
use super::literal::{Literal, is_quote};
use super::names::{Kind, kind_of};
use super::scan::{Scan, Syntax};
use super::text::{is_dotted, is_url_safe, run, skip_blanks, tail};
use super::words::WordSet;
use super::{cookies, lines, named};

/// How far before an option its program may stand.
const COMMAND_BYTES: usize = 320;

/// How an option takes its secret.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-p secret` or `-psecret`.
    Password,
    /// Only `-psecret`: after a space, MySQL takes a database's name.
    JoinedPassword,
    /// `user:secret`, with this separator.
    Login(u8),
    Cookies,
}

/// A short option, the words of which one must come before it in its command, and what it takes.
static OPTIONS: [(u8, WordSet, Takes); 12] = [
    (
        b'p',
        WordSet::new(
            "mysql mysqldump mysqladmin mysqlimport mysqlshow mysqlcheck mysqlpump mysqlslap mysqlbinlog mysqlsh
             mysql_upgrade mariadb mariadb-dump mariadb-admin 7z 7za 7zr rar unrar",
        ),
        Takes::JoinedPassword,
    ),
    (
        b'p',
        WordSet::new(
            "login sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles
             twine cqlsh cypher-shell rabbitmqadmin rdesktop create-keychain unlock-keychain",
        ),
        Takes::Password,
    ),
    (b'P', WordSet::new("sqlcmd bcp osql zip unzip ipmitool mosquitto_pub mosquitto_sub ssh-keygen"), Takes::Password),
    (b'N', WordSet::new("ssh-keygen"), Takes::Password),
    (b'a', WordSet::new("redis-cli redis-benchmark valkey-cli keydb-cli"), Takes::Password),
    (b'w', WordSet::new("ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami"), Takes::Password),
    (b'k', WordSet::new("enc"), Takes::Password),
    (b'u', WordSet::new("curl"), Takes::Login(b':')),
    (b'u', WordSet::new("lftp"), Takes::Login(b',')),
    (b'U', WordSet::new("smbclient rpcclient"), Takes::Login(b'%')),
    (b'a', WordSet::new("http https xh"), Takes::Login(b':')),
    (b'b', WordSet::new("curl"), Takes::Cookies),
];

/// `start` is that of an option's first dash. Returns the end of its secret, if it has one.
pub(super) fn after_option(scan: &mut Scan, start: usize) -> Option<usize> {
    let text = scan.text;
    if text[start + 1] == b'-' {
        let name = run(text, start, 16, is_url_safe);
        let value = || operand(text, start + name.len());
        return match name {
            b"--user" | b"--proxy-user" => {
                login(scan, start, &value()?, b':').or_else(|| login(scan, start, &value()?, b'%'))
            }
            b"--body" | b"--value" => secret_being_set(scan, start, &value()?),
            _ => None,
        };
    }
    // Options without a value may come first, as in `curl -sSu`.
    let switches = run(text, start + 1, 5, |byte| b"sSkfLvi".contains(&byte)).len();
    let letter_at = start + 1 + if text.get(start + 1 + switches) == Some(&b'u') { switches } else { 0 };
    let letter = text[letter_at];
    if letter == b'S' && text[..start].ends_with(b"sudo ") {
        return echoed(scan, start);
    }
    if !b"pPNawkuUb".contains(&letter) {
        return None;
    }
    let separate = operand(text, letter_at + 1);
    let is_joined = separate.is_none();
    let value =
        separate.or_else(|| Literal::at(text, letter_at + 1)).filter(|value| value.span.len() >= 4)?;
    let command = command_before(text, start);
    let options = OPTIONS.iter().filter(|option| option.0 == letter);
    // The nearest program owns the option: in `sshpass -p secret ssh -p 2222`, the second is a port.
    let takes = words(command)
        .take_while(|word| !matches!(*word, b"ssh" | b"scp" | b"sftp"))
        .find_map(|word| Some(options.clone().find(|(_, programs, _)| programs.contains(word))?.2));
    match takes {
        Some(Takes::JoinedPassword) if !is_joined => {
            scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Mention, &value)
        }
        Some(Takes::Password | Takes::JoinedPassword) => {
            let word = value.bytes(text);
            let is_ports =
                word.contains(&b':') && word.iter().all(|byte| b"0123456789:.-/tcpud".contains(byte));
            // The program's name may have been a folder's, as in `find /var/lib/mysql -print0`.
            let is_doubtful = word.len() < 7 && !names_a_user(command);
            (!is_ports && !is_doubtful)
                .then(|| scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Declared, &value))?
        }
        Some(Takes::Login(separator)) => login(scan, start, &value, separator),
        Some(Takes::Cookies) => cookies::in_header(scan, value.span.start),
        None if is_joined => None,
        None if letter == b'b' => secret_being_set(scan, start, &value),
        None if matches!(letter, b'u' | b'U') => login(scan, start, &value, b':'),
        // In any program, `-p` after a user's name is likely to be that user's password.
        None => {
            let is_other = value.bytes(text).iter().any(|byte| b":/".contains(byte));
            (names_a_user(command) && !is_other && letter | 0x20 == b'p')
                .then(|| scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Mention, &value))?
        }
    }
}

/// After an option such as `--password` that has no `=`. `end` is after any quote that closes its name.
pub(super) fn after_long_option(scan: &mut Scan, name: &[u8], start: usize, end: usize) -> Option<usize> {
    let text = scan.text;
    if matches!(name, b"--password-stdin" | b"--with-token") {
        let here_string = skip_blanks(text, end);
        if !text[here_string..].starts_with(b"<<<") {
            return echoed(scan, start);
        }
        let value = Literal::at(text, skip_blanks(text, here_string + 3))?;
        return scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Declared, &value);
    }
    let value = operand(text, end.min(start + name.len()))?;
    let kind = if name == b"--key" { Kind::Vague } else { kind_of(name)? };
    // Help texts and sentences go on after an option's name.
    let word = value.bytes(text);
    let is_word = !value.is_quoted
        && word.iter().all(u8::is_ascii_alphabetic)
        && word.len() < 12
        && !names_a_user(command_before(text, start));
    let is_negated = name.starts_with(b"--no-") || name.starts_with(b"--ask-");
    let syntax = if is_word || is_negated { Syntax::Mention } else { Syntax::Declared };
    match kind {
        // OpenSSL's `pass:secret`, which has a name of its own.
        _ if word.starts_with(b"pass:") => {
            scan.offer(ASSIGNED_SECRET, kind, syntax, &value.after(text, b':')?)
        }
        _ => named::offer(scan, kind, syntax, &value),
    }
}

/// The last operand of `htpasswd -b`, whose name ends at `end`.
pub(super) fn after_htpasswd(scan: &mut Scan, end: usize) -> Option<usize> {
    let (text, mut at, mut last, mut is_batch) = (scan.text, end, None, false);
    for _ in 0..8 {
        let start = skip_blanks(text, at);
        let Some(word) = Literal::at(text, start).filter(|word| start > at && !word.span.is_empty()) else {
            break;
        };
        match word.bytes(text) {
            [b'|' | b'>' | b'&' | b'#', ..] => break,
            [b'-', letters @ ..] => is_batch |= letters.contains(&b'b'),
            _ => last = Some(word.clone()),
        }
        at = word.span.end + usize::from(word.is_quoted);
    }
    scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Declared, &last.filter(|_| is_batch)?)
}

/// What `echo` pipes into the command that has an option or its name at `at`.
pub(super) fn echoed(scan: &mut Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let pipe = (at - command_before(text, at).len()).checked_sub(1).filter(|&pipe| text[pipe] == b'|')?;

    let end = pipe - tail(&text[..pipe], 8, |byte| byte == b' ').len();
    let last = *text[..end].last()?;
    let length = match is_quote(last) {
        true => tail(&text[..end - 1], 256, |byte| byte != last).len() + 2,
        false => tail(&text[..end], 256, |byte| byte > b' ').len(),
    };
    let start = end.checked_sub(length)?;
    let start = start - tail(&text[..start], 3, |byte| byte == b'\\').len();
    words(command_before(text, start)).find(|word| matches!(*word, b"echo" | b"printf"))?;
    let value = Literal::at(text, start).filter(|value| value.span.end <= pipe + 1)?;
    let value = Literal::exactly(value.span.start..value.span.end.min(pipe));
    let value = if text[at..].starts_with(b"chpasswd") { value.after(text, b':')? } else { value };
    scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Declared, &value)
}

/// The value in `gh secret set NAME --body …` and the like.
fn secret_being_set(scan: &mut Scan, option: usize, value: &Literal) -> Option<usize> {
    let is_store = |word: &[u8]| matches!(word, b"secret" | b"secrets" | b"SecureString");
    let is_set = words(command_before(scan.text, option)).any(is_store);
    is_set.then(|| scan.offer(COMMAND_PASSWORD, Kind::Password, Syntax::Mention, value))?
}

fn login(scan: &mut Scan, option: usize, value: &Literal, separator: u8) -> Option<usize> {
    let text = scan.text;
    let password =
        value.after(text, separator).filter(|password| !password.bytes(text).starts_with(b"//"))?;
    let user = Literal::exactly(value.span.start..value.span.end.min(password.span.start - 1));
    if user.bytes(text).ends_with(b"{credential") || user.bytes(text) == password.bytes(text) {
        return None;
    }
    // Elsewhere it may be `user:group`.
    let is_client = words(command_before(text, option)).any(|word| {
        matches!(word, b"curl" | b"http" | b"https" | b"xh" | b"lftp" | b"smbclient" | b"rpcclient")
    });
    let syntax = if is_client { Syntax::Declared } else { Syntax::Mention };
    // Some services take a key in the user's place, and no password.
    let may_be_key = is_client && password.span.len() < 4;
    scan.offer(COMMAND_PASSWORD, Kind::Password, syntax, &password)
        .or_else(|| may_be_key.then(|| scan.offer(COMMAND_PASSWORD, Kind::Vague, syntax, &user))?)
}

/// The next argument after an option that ends at `end`, in a shell's words or in a list of strings.
fn operand(text: &[u8], end: usize) -> Option<Literal> {
    let closing = run(text, end, 4, |byte| is_quote(byte) || byte == b'\\').len();
    let start = match text[end + closing..] {
        [b',', ..] if closing > 0 => {
            return Literal::quoted_at(text, lines::skip_space(text, end + closing + 1));
        }
        _ if !matches!(text.get(end), Some(b' ' | b'\t' | b'=')) => return None,
        _ => skip_blanks(text, end + 1),
    };
    let is_continued = text.get(start) == Some(&b'\\') && lines::break_at(text, start + 1) > 0;
    let value = Literal::at(text, if is_continued { lines::skip_space(text, start + 1) } else { start })?;
    let is_no_operand = match value.bytes(text) {
        [b'-', name @ ..] => {
            name.starts_with(b"-") || name.len() < 8 || name.iter().all(|&byte| is_dotted(byte))
        }
        first => matches!(first, [b'<' | b'>' | b'|', ..]),
    };
    (value.is_quoted || !is_no_operand).then_some(value)
}

/// The part of a command that comes before `at`. It goes on across a line break after a backslash or a comma.
fn command_before(text: &[u8], at: usize) -> &[u8] {
    let first = at.saturating_sub(COMMAND_BYTES);
    let ends_command = |&end: &usize| match text[first..=end] {
        [.., b'\\' | b',', b'\n'] | [.., b'\\' | b',', b'\r', b'\n'] | [.., b'\\', b'\\', b'\\', b'n'] => {
            false
        }
        [.., b'\n' | b'|'] | [.., b'&', b'&'] | [.., b';', b' '] | [.., b'\\', b'n'] => true,
        _ => false,
    };
    &text[(first..at).rev().find(ends_command).map_or(first, |end| end + 1)..at]
}

fn names_a_user(command: &[u8]) -> bool {
    words(command).any(|word| matches!(word, b"-u" | b"-U" | b"--user" | b"--username" | b"uroot"))
}

/// From the last to the first. A program's folder and `.exe` are left out.
fn words(command: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = command.rsplit(|&byte| !is_dotted(byte) && byte != b':').filter(|word| !word.is_empty());
    // `grep` joins its line number to the program with a colon, and a diff its marker with a hyphen.
    words.map(|word| {
        let word = word.rsplit(|&byte| byte == b':').next().unwrap_or(word);
        let word = word.strip_suffix(b".exe").unwrap_or(word);
        word.strip_prefix(b"-").filter(|rest| rest.len() > 2 && rest[0] != b'-').unwrap_or(word)
    })
}
