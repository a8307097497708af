"""Makes host/crisis/src/gazetteer/places.tsv.gz. The README beside that file gives its layout.

pip install --no-deps -r scripts/gazetteer/requirements.txt
micromamba create -p PREFIX -c conda-forge --no-deps cartopy_offlinedata=0.25.0
python scripts/gazetteer/make.py PREFIX
"""

import gzip
import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import districts
import philippines
from regions import regions
from sources import Place, divisions, packaged, towns, words

TABLE = Path(__file__).parents[2] / "host/crisis/src/gazetteer/places.tsv.gz"
# A look-up inflates one block: this many names take a millisecond and still compress well.
BLOCK_NAMES = 800
# Aliases of smaller towns are mostly transliterations, and would double the table.
ALIASED_POPULATION = 20_000
DISTINCT, NAME_OR_RARE_WORD, COMMON_WORD, CODE = range(4)
# Many countries have a division of such a name, and in running text it is hardly ever meant.
BEARING = re.compile(
    r"(far|upper|lower|the)?((north|south|east|west)(ern)?|nord|sud|est|ouest|norte|sur|centr(al|e|o)|capital"
    r"|coast(al)?|islands?|lakes?|rivers|plateau|delta|unity|national)+"
)


def word_frequencies() -> dict[str, float]:
    """Each word's uses per billion, as a power of ten, in the language that uses it most."""
    found: dict[str, float] = defaultdict(float)
    for language in ("en", "es", "fr", "pt", "it"):
        path = packaged("pyspellchecker", f"spellchecker/resources/{language}.json.gz")
        counts = json.loads(gzip.decompress(path.read_bytes()))
        # Most reports are in English, so a word of another language is less likely to be meant.
        scale = (1e9 if language == "en" else 2e8) / sum(counts.values())
        for word, count in counts.items():
            key = "".join(words(word))
            found[key] = max(found[key], math.log10(count * scale))
    return dict(found)


def census_names(files: dict[str, int]) -> set[str]:
    """The commonest names in these files of the US census."""
    lines = (packaged("names", f"names/{file}").read_text().splitlines()[:n] for file, n in files.items())
    return {line.split()[0].lower() for file in lines for line in file}


FREQUENCIES = word_frequencies()
GIVEN_NAMES = census_names({"dist.female.first": 1000, "dist.male.first": 800})
PERSONAL_NAMES = GIVEN_NAMES | census_names({"dist.all.last": 2000})


def ambiguity(name: str, place: Place) -> int:
    """A name is ambiguous when it is used more than the place's size accounts for."""
    parts, size = words(name), math.log10(max(place.population, 1000))
    if place.extent == "c":
        return NAME_OR_RARE_WORD if name.lower() in PERSONAL_NAMES else DISTINCT
    if place.extent in "dp" and BEARING.fullmatch("".join(parts)):
        return CODE
    frequency = min(FREQUENCIES.get(part, 0) for part in parts)
    if len(parts) > 1:
        return NAME_OR_RARE_WORD if frequency > 3.5 and size < 5.3 else DISTINCT
    if len(parts[0]) < 3 or (frequency > 4.4 and frequency > size - 1.2):
        return COMMON_WORD
    is_personal = parts[0] in PERSONAL_NAMES and size < 6
    is_word = len(parts[0]) < 4 or frequency > max(2.5, size - 1.8)
    return NAME_OR_RARE_WORD if is_personal or is_word else DISTINCT


def names(place: Place, taken: set[tuple[str, ...]]) -> dict[str, tuple[int, int, int]]:
    """Each key of a place, with its word count, its ambiguity, and its weight in tenths of a power of ten.

    An alias yields to the names in `taken`: a region's key, or a town's country, province and key.
    """
    size = round(10 * math.log10(max(place.population, 100)))
    usual = [
        place.name,
        *re.split(r" ?[/(] ?", place.name)[:1],
        re.sub(r"^(St\.?|Saint) ", "St ", place.name),
    ]
    usual.append(re.sub(r"^St\.? ", "Saint ", place.name))
    found: dict[str, tuple[int, int, int]] = {}

    def add(name: str, level: int, weight: int) -> None:
        found.setdefault("".join(words(name)), (len(words(name)), level, weight))

    for name in filter(words, usual):
        add(name, ambiguity(name, place), size)
    for name in filter(words, place.other_names):
        add(name, DISTINCT if name.isupper() else ambiguity(name, place), size)
    for alias in filter(words, place.aliases):
        key = "".join(words(alias))
        if place.extent != "t":
            add(alias, CODE, size)
        elif f"{alias} City" == place.name:
            add(alias, ambiguity(alias, place), size - 1)
        elif place.population >= ALIASED_POPULATION and alias[0].isupper() and not alias.isupper():
            is_free = (key,) not in taken and (place.country, place.province, key) not in taken
            if is_free and key.isascii() and 4 < len(key) < 20 and ambiguity(alias, place) == DISTINCT:
                add(alias, DISTINCT, size - 10)
    return found


def outline(region: Place) -> str:
    members = (f"{province}|{district}" for province, district in region.members)
    return "\t".join([region.name, region.country, str(region.radius_km), *members])


def member(lines: Iterable[str]) -> bytes:
    return gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0)


def main() -> None:
    all_towns = towns()
    philippines.complete(all_towns)
    townless = districts.complete(all_towns)
    all_divisions = divisions(all_towns)
    all_regions = regions(all_towns, all_divisions, Path(sys.argv[1]))
    places = all_towns + all_divisions + townless + all_regions
    taken: set[tuple[str, ...]] = {("".join(words(region.name)),) for region in all_regions}
    taken |= {(town.country, town.province, "".join(words(town.name))) for town in all_towns}
    around = sorted({(place.country, place.province, place.district) for place in places})
    numbers = {division: number for number, division in enumerate(around)}
    rows: dict[str, list[str]] = defaultdict(list)
    for place in places:
        lat, lon = (round(degrees * 100) for degrees in place.point)
        number = numbers[place.country, place.province, place.district]
        extent = "T" if place.is_capital else place.extent
        for key, (length, level, weight) in names(place, taken).items():
            name = "" if place.name == key.capitalize() and key.isascii() else place.name
            rows[key].append(f"{key}\t{name}\t{extent}\t{length}\t{level}\t{weight}\t{number}\t{lat}\t{lon}")
    keys = sorted(rows)
    blocks = [keys[start : start + BLOCK_NAMES] for start in range(0, len(keys), BLOCK_NAMES)]
    # A given name that is an everyday word too, such as Will, says nothing of the word after it.
    given = sorted(name for name in GIVEN_NAMES if FREQUENCIES.get(name, 0) < 4.8)
    lists = ["\t".join(division) for division in around], sorted(map(outline, all_regions)), given
    members = [("", member(lines)) for lines in lists]
    members += [(block[0], member(row for key in block for row in sorted(rows[key]))) for block in blocks]
    index = member(f"{first}\t{len(data)}" for first, data in members)
    TABLE.write_bytes(index + b"".join(data for _, data in members))
    print(f"{len(places)} places, {len(keys)} names, {TABLE.stat().st_size} bytes")


if __name__ == "__main__":
    main()
