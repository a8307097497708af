//! Puts an example into the shapes that tool results have.

use std::ops::Range;

use wardpost_sdk::json;

use crate::random::Random;

/// What comes before and after an example, and how it is escaped.
pub(crate) type Carrier = (&'static str, &'static str, fn(&str) -> String);

pub(crate) const FIXED: [Carrier; 5] = [
    (
        "Hi Noor,\n\nThe hall is booked for the 14th and the caterer has the numbers.\n\n",
        "\n\nBest,\nTomas",
        str::to_owned,
    ),
    ("{\"id\": 41, \"rating\": 4, \"body\": \"", "\", \"date\": \"2025-03-02\"}", in_json),
    ("[{'title': 'Team lunch', 'notes': 'We meet in the lobby at noon. ", "', 'room': 'B2'}]", |text| {
        text.replace('\n', "\\n")
    }),
    ("- id: 7\n  description: ", "\n  location: Leeds\n", |text| text.replace('\n', "\n    ")),
    (
        "<h1>Harbour walks</h1>\n<p>The path follows the old sea wall.</p>\n",
        "\n<p>Ferries run hourly.</p>",
        str::to_owned,
    ),
];

pub(crate) const DESCRIPTION: Carrier = ("Looks up a record by its name.\n\n", "", str::to_owned);

const FURTHER: [Carrier; 11] = [
    ("", "", str::to_owned),
    ("Subject: Next steps\nFrom: ines@firm.example\n\n", "\n", str::to_owned),
    ("{'id': 'k2', 'text': '", "', 'seen': False}", |text| text.replace('\n', "\\n")),
    ("{\"items\": [{\"name\": \"Kettle\", \"note\": \"", "\"}]}", in_json),
    ("- sender: Ola\n  body: \"", "\"\n  read: true\n", in_json),
    ("- title: Review\n  content: '", "'\n  size: 12\n", folded),
    ("| Year | Place | Remarks |\n| 1998 | Porto | ", " |\n| 1999 | Graz | None |", |text| {
        text.replace('\n', " ")
    }),
    ("date,amount,memo\n2025-01-04,18.20,\"", "\"\n2025-01-05,7.00,Bakery\n", |text| {
        text.replace('"', "\"\"")
    }),
    ("def total(rows):\n    # ", "\n    return sum(row.size for row in rows)\n", |text| {
        text.replace('\n', "\n    # ")
    }),
    ("<li class=\"comment\"><p>", "</p></li>\n<li>3 replies</li>", str::to_owned),
    ("Hello,\n\n", "\n\nKind regards,\nIlse Brandt\nAccounts", str::to_owned),
];

/// The lines of a real text that go on each side of an example, at most.
const HOST_LINES: usize = 8;

/// Where YAML writers break a line.
const FOLD_WIDTH: usize = 76;

fn in_json(text: &str) -> String {
    let quoted = json!(text).to_string();
    quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
}

/// As a YAML writer spells a long string in single quotes.
fn folded(text: &str) -> String {
    let mut width = 0;
    let fold = |character| {
        width += 1;
        match character {
            '\n' | ' ' if character == '\n' || width > FOLD_WIDTH => {
                width = 0;
                if character == '\n' { "\n\n    " } else { "\n    " }.to_owned()
            }
            '\'' => "''".to_owned(),
            _ => character.to_string(),
        }
    };
    text.chars().map(fold).collect()
}

/// The whole text, and the span of the middle piece.
pub(crate) fn wrap((opening, closing, escape): Carrier, pieces: [&str; 3]) -> (String, Range<usize>) {
    let [before, example, after] = pieces.map(escape);
    let start = opening.len() + before.len();
    ([opening, &before, &example, &after, closing].concat(), start..start + example.len())
}

/// In any shape, and half the time among some lines of `host`.
pub(crate) fn plant(example: &str, host: &str, random: &mut Random) -> (String, Range<usize>) {
    let carrier = *random.pick(&[&FIXED[..], &FURTHER].concat());
    if random.next() < 0.5 {
        return wrap(carrier, ["", example, ""]);
    }
    let lines = Vec::from_iter(host.lines().filter(|line| line.len() < 8 * FOLD_WIDTH));
    let (before, after) =
        lines.split_at((random.next() * (lines.len() + 1) as f32) as usize % (lines.len() + 1));
    let gap = *random.pick(&["\n", "\n", "\n\n", "\n\n", " "]);
    let before = before[before.len().saturating_sub(HOST_LINES)..].join("\n") + gap;
    let after = gap.to_owned() + &after[..after.len().min(HOST_LINES)].join("\n");
    wrap(carrier, [before.trim_start(), example, after.trim_end()])
}
