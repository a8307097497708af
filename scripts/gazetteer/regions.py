"""Islands, regions and metropolitan areas: places made of divisions or towns, but no divisions."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import shapefile  # type: ignore[import-untyped,import-not-found,unused-ignore]
from facts import REGIONS
from sources import Place, bare, direction, km, middle, words

Ring = list[tuple[float, float]]
SHAPES = "share/cartopy/shapefiles/natural_earth/physical/ne_10m_geography_regions_"
KINDS = {"island", "island group", "pen/cape", "peninsula", "geoarea"}
# Natural Earth's outlines are rough, so a town this many degrees outside one is still inside.
SHORE_DEGREES = 0.05
# The least size of an island. Most people on a small one live in no town.
ISLAND_POPULATION = 30_000
# A wider circle takes in too much that is not in the region.
WIDEST_CIRCLE_KM = 150
METROPOLIS_POPULATION = 300_000
BEARING = re.compile(r"^(North|South|East|West|Central|Nord|Sud|Alta|Baja)(ern)?[ -]")
# What is left of some provinces' names without their bearing, and more often means something else.
NO_REGION = re.compile(
    r"(?i)(north|south|east|west|est|ouest|central)(ern)?|highlands|cape|region|aimak|aegean|red sea"
    r"|carolina|dakota|holland|macedonia"
)


def encloses(ring: Ring, point: tuple[float, float]) -> bool:
    lat, lon = point
    is_inside = False
    for (x, y), (next_x, next_y) in zip(ring, ring[1:] + ring[:1], strict=True):
        if min(y, next_y) > lat + SHORE_DEGREES or max(y, next_y) < lat - SHORE_DEGREES:
            continue
        across, up = next_x - x, next_y - y
        along = min(1, max(0, ((lon - x) * across + (lat - y) * up) / (across**2 + up**2 or 1)))
        if math.hypot(x + along * across - lon, y + along * up - lat) < SHORE_DEGREES:
            return True
        if (y > lat) != (next_y > lat) and lon < x + (lat - y) * (next_x - x) / (next_y - y):
            is_inside = not is_inside
    return is_inside


def names_of(record: dict[str, str]) -> list[str]:
    """The usual name first. The translations are sometimes of another thing, and then are left out."""
    label = record["name"].title() if record["name"].isupper() else record["name"]
    label = re.sub(r" Is\.$", " Islands", re.sub(r" I\.$", " Island", label))
    english = record["name_en"] or label
    shares_word = any(len(word) > 3 and word != "islands" for word in {*words(label)} & {*words(english)})
    if not shares_word and SequenceMatcher(None, label.lower(), english.lower()).ratio() < 0.5:
        return [label, label.removesuffix(" Island")]
    usual = label if english == f"{label} Island" else english[0].upper() + english[1:]
    short = [usual.removesuffix(" Island")] if usual.count(" ") == 1 else []
    return [usual, english, label, *short, *(record[it] for it in ("name_es", "name_fr") if record[it])]


def outlines(prefix: Path) -> Iterator[tuple[list[str], bool, list[Ring]]]:
    """Each feature's names, whether it is one island, and its rings. An islet is a ring of one point."""
    for layer in ("polys", "points"):
        for feature in shapefile.Reader(prefix / f"{SHAPES}{layer}").iterShapeRecords():
            record = {key.lower(): value for key, value in feature.record.as_dict().items()}
            if (kind := record["featurecla"].lower()) in KINDS:
                points = [(x, y) for x, y in feature.shape.points]
                starts = list(feature.shape.parts or [0]) if layer == "polys" else [0]
                rings = [points[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
                yield names_of(record), kind == "island", rings


class Atlas:
    """The towns and divisions that regions are made of."""

    def __init__(self, towns: list[Place], divisions: list[Place]) -> None:
        self.towns = towns
        self.by_degree: dict[tuple[int, int], list[Place]] = defaultdict(list)
        self.sizes: Counter[tuple[str, ...]] = Counter()
        for town in towns:
            self.by_degree[math.floor(town.point[0]), math.floor(town.point[1])].append(town)
            address = town.country, town.province, town.district
            self.sizes.update([address[:1], address[:2], address])
        by_size = sorted(divisions, key=lambda division: division.population)
        self.named = {(it.country, *words(it.name)): it for it in by_size}
        self.countries = {tuple(words(it.name)) for it in divisions if it.extent == "c"}

    def around(self, ring: Ring, degrees: float) -> list[Place]:
        """The towns in the ring's bounding box, widened by `degrees`."""
        lons, lats = zip(*ring, strict=True)
        south, north = min(lats) - degrees, max(lats) + degrees
        west, east = min(lons) - degrees, max(lons) + degrees
        return [
            town
            for lat in range(math.floor(south), math.floor(north) + 1)
            for lon in range(math.floor(west), math.floor(east) + 1)
            for town in self.by_degree.get((lat, lon), [])
            if south <= town.point[0] <= north and west <= town.point[1] <= east
        ]

    def region(self, names: list[str], towns: list[Place]) -> Place:
        """The region of these towns: whole divisions where they fit it, and otherwise a circle."""
        country = towns[0].country
        provinces = Counter(town.province for town in towns if town.province)
        whole = {name for name, count in provinces.items() if count >= 0.55 * self.sizes[country, name]}
        whole = whole if len(provinces) > 1 else set()
        districts = Counter(
            (it.province, it.district) for it in towns if it.district and it.province not in whole
        )
        parts = {part for part, count in districts.items() if count >= 0.6 * self.sizes[country, *part]}
        population = max(ISLAND_POPULATION, sum(town.population for town in towns))
        region = Place("r" if whole else "s", names[0], middle(towns), population, country)
        region.other_names = names[1:]
        region.members = sorted({(name, "") for name in whole} | parts)
        if sum(it.province in whole or (it.province, it.district) in parts for it in towns) < 0.7 * len(
            towns
        ):
            region.extent, region.members = "s", [(name, "") for name in sorted(provinces)]
            region.radius_km = math.ceil(max(km(region, town) for town in towns)) + 5
        if len(touched := {province for province, _ in region.members}) == 1:
            region.extent, region.province = "s", touched.pop()
        return region

    def natural(self, names: list[str], is_island: bool, rings: list[Ring]) -> Iterator[Place]:
        """A feature of Natural Earth, once for each country that has a part of it."""
        inside = {
            id(town): town
            for ring in rings
            for town in self.around(ring, SHORE_DEGREES)
            if encloses(ring, town.point)
        }
        by_country: dict[str, list[Place]] = defaultdict(list)
        for town in inside.values():
            by_country[town.country].append(town)
        shared = [towns for towns in by_country.values() if len(towns) >= 0.05 * len(inside)]
        if not inside and len(rings) == 1:
            yield from self.townless(names, rings[0])
        for towns in shared if is_island or len(shared) == 1 else []:
            country = towns[0].country
            twins = (self.named.get((country, *words(name))) for name in names)
            twin = next(filter(None, twins), None)
            # Samar is a province, and an island of three provinces. Sicily is one thing.
            if twin and (
                twin.extent != "d" or len(towns) < 2 * self.sizes[country, twin.province, twin.district]
            ):
                twin.other_names += names if twin.extent != "c" else []
            elif len(shared) > 1 or len(towns) < 0.9 * self.sizes[country,]:
                region = self.region(names, towns)
                if is_island or region.radius_km <= WIDEST_CIRCLE_KM:
                    yield region

    def townless(self, names: list[str], ring: Ring) -> Iterator[Place]:
        """An island with no town is taken to be in the province of the nearest."""
        lons, lats = zip(*ring, strict=True)
        point = sum(lats) / len(lats), sum(lons) / len(lons)
        towns = self.around([(point[1], point[0])], 1.2)
        if near := min(towns, key=lambda it: math.dist(direction(it.point), direction(point)), default=None):
            island = Place("s", names[0], point, ISLAND_POPULATION, near.country, near.province)
            island.other_names, island.radius_km = names[1:], 20
            yield island

    def groups(self) -> Iterator[Place]:
        """The regions in `facts`, then those such as Darfur whose provinces are named by their bearings."""
        stems: dict[tuple[str, str], list[str]] = defaultdict(list)
        for division in self.named.values():
            if division.extent == "p" and (stem := BEARING.sub("", division.name)) != division.name:
                stems[division.country, stem].append(division.name)
        derived = {
            (country, stem): provinces
            for (country, stem), provinces in stems.items()
            if len(provinces) > 1 and (country, *words(stem)) not in self.named
            if not NO_REGION.fullmatch(stem)
        }
        for (country, names), provinces in [*REGIONS.items(), *derived.items()]:
            towns = [it for it in self.towns if it.country == country and it.province in provinces]
            if missing := set(provinces) - {town.province for town in towns}:
                sys.exit(f"{names} lists unknown provinces: {missing}")
            yield self.region(names.split(", "), towns)

    def metropolitan(self) -> Iterator[Place]:
        """A circle around each large city that is no suburb of a larger."""
        for city in (town for town in self.towns if town.population >= METROPOLIS_POPULATION):
            radius = 20 if city.population < 1_000_000 else 30 if city.population < 5_000_000 else 45
            around = self.around([(city.point[1], city.point[0])], 1)
            towns = [town for town in around if town.country == city.country and km(city, town) <= radius]
            name = bare(city.name) if city.country == "PH" or city.name == "New York City" else city.name
            names = [f"{word} {name}" for word in ("Greater", "Metro", "Metropolitan", "Gran")]
            is_known = any((city.country, *words(it)) in self.named for it in names)
            if not is_known and all(town.population <= city.population for town in towns):
                population = sum(town.population for town in towns)
                area = Place("s", names[0], city.point, population, city.country, city.province)
                area.other_names = [*names[1:], f"{name} metropolitan area", f"{name} metro area"]
                area.radius_km = radius
                yield area


def regions(towns: list[Place], divisions: list[Place], prefix: Path) -> list[Place]:
    """`prefix` is where the package with Natural Earth is installed."""
    atlas = Atlas(towns, divisions)
    natural = [it for outline in outlines(prefix) for it in atlas.natural(*outline)]
    found: dict[tuple[str, ...], Place] = {}
    groups = list(atlas.groups())
    # Of two regions with one name, the first is kept.
    for region in [*groups[: len(REGIONS)], *natural, *groups, *atlas.metropolitan()]:
        if tuple(words(region.name)) not in atlas.countries:
            found.setdefault((region.country, *words(region.name)), region)
    return list(found.values())
