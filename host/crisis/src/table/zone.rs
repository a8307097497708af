//! The abbreviations of time zones.

/// Minutes east of UTC, and the abbreviations that have no other meaning in common use.
const OFFSETS: [(i64, &str); 25] = [
    (-600, "hst"),
    (-540, "akst"),
    (-480, "akdt"),
    (-420, "pdt"),
    (-360, "mdt"),
    (-300, "est cot pet"),
    (-240, "edt bot clt vet"),
    (-180, "art brt clst uyt"),
    (0, "ut wet"),
    (60, "cet wat west"),
    (120, "cest eet cat sast"),
    (180, "eest eat msk trt"),
    (270, "aft"),
    (300, "pkt"),
    (345, "npt"),
    (390, "mmt"),
    (420, "ict wib"),
    (480, "pht phst sgt hkt myt awst wita"),
    (540, "jst kst wit"),
    (570, "acst"),
    (600, "aest pgt chst"),
    (630, "acdt"),
    (660, "aedt vut sbt"),
    (720, "nzst fjt"),
    (780, "nzdt"),
];

/// Abbreviations with several offsets, as `CST` is of Chicago and of China, and `PST` of the Pacific and of the
/// Philippines. Such a time is read like one with no zone, which keeps its day.
const AMBIGUOUS: &str = "cst cdt pst mst ast adt ist bst gst sst ect et ct mt pt local lt";

/// The minutes east of UTC by which to read a time that is followed by this lower-case word.
pub(super) fn offset_minutes(word: &str) -> Option<i64> {
    let mut zones = OFFSETS.into_iter().chain([(0, AMBIGUOUS)]);
    zones.find(|(_, names)| names.split(' ').any(|name| name == word)).map(|(minutes, _)| minutes)
}
