"""Completes the Philippines from its Standard Geographic Code (PSGC).

GeoNames lacks many of its municipalities, and puts much of Metro Manila in the provinces next to it. The
table's provinces are the country's regions, and its districts are the country's provinces.
"""

import json
import math
import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import Any

from sources import Place, bare, cell, km, packaged, words

Record = dict[str, Any]
CAPITAL_REGION = "1300000000"
# GeoNames counts only a municipality's centre, which holds about a third of its people.
CENTRE_SHARE = 3


def records(name: str) -> list[Record]:
    found: list[Record] = json.loads(packaged("psgc", f"psgc/data/core/{name}.json").read_bytes())
    return found


def point(record: Record) -> tuple[float, float]:
    return record["coordinate"]["latitude"], record["coordinate"]["longitude"]


def likeness(one: Place, other: Place) -> float:
    """How alike two towns' names are, from 0 to 1. An alias alone may be the municipality's."""
    first, second = ("".join(words(bare(town.name))) for town in (one, other))
    return SequenceMatcher(None, first, second).ratio()


def district_names(cities: dict[str, Record], known: set[str]) -> dict[str, str]:
    """The district of each municipality. A city that is independent counts with the province around it."""
    provinces = [province for province in records("provinces") if "(" not in province["name"]]
    names = {province["psgc_code"]: province["name"] for province in provinces}
    former = {(it.get("correspondence_code") or "")[:4]: it["name"] for it in provinces}
    found = {}
    for code, city in cities.items():
        if city["region_code"] == CAPITAL_REGION:
            name = "City of Manila" if city["geographic_level"] == "SubMun" else city["name"]
            found[code] = f"{bare(name)} City" if f"{bare(name)} City" in known else name
        else:
            found[code] = names.get(city["province_code"]) or former.get(city["correspondence_code"][:4], "")
    return found


def complete(all_towns: list[Place]) -> None:
    """Corrects the divisions of the Philippine towns, and adds the municipalities that are missing."""
    towns = [town for town in all_towns if town.country == "PH"]
    cities = {city["psgc_code"]: city for city in records("cities")}
    districts = district_names(cities, {town.district for town in towns})
    by_cell: dict[tuple[int, int], list[Record]] = defaultdict(list)
    by_city: dict[str, list[Record]] = defaultdict(list)
    for barangay in records("barangays"):
        by_cell[cell(point(barangay))].append(barangay)
        by_city[barangay["city_code"]].append(barangay)

    located: list[tuple[Place, Record]] = []
    for town in towns:
        north, east = cell(town.point)
        near = [it for up in (-1, 0, 1) for right in (-1, 0, 1) for it in by_cell[north + up, east + right]]
        near.sort(key=lambda barangay: math.dist(point(barangay), town.point))
        around = [cities[barangay["city_code"]] for barangay in near[:40]]
        own = [city for city in around if words(bare(city["name"])) == words(bare(town.name))]
        located += [(town, city) for city in (own or around)[:1]]

    # Regions keep the names that GeoNames gives them.
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for town, city in located:
        votes[districts[city["psgc_code"]]][town.province] += 1

    def divisions(city: Record) -> tuple[str, str]:
        district = districts[city["psgc_code"]]
        if city["region_code"] == CAPITAL_REGION:
            return "Metro Manila", district
        return "".join(name for name, _ in votes[district].most_common(1)), district

    for town, city in located:
        province, district = divisions(city)
        is_independent = (
            city.get("city_class") == "Highly Urbanized City" and city["region_code"] != CAPITAL_REGION
        )
        if district:
            town.province, town.district = province, "" if is_independent and not town.district else district
        if town.name.endswith(" City"):
            town.other_names.append(bare(town.name))

    by_name: dict[str, list[Place]] = defaultdict(list)
    for town in towns:
        for name in (town.name, *town.aliases):
            by_name["".join(words(bare(name)))].append(town)
    for code, city in cities.items():
        if not by_city[code] or not districts[code] or city["geographic_level"] == "SubMun":
            continue
        seat = max(
            by_city[code], key=lambda it: ("Pob" in f"{it.get('status')}{it['name']}", it["population"])
        )
        name = re.sub(r"^.*City of (.*)", r"\1 City", city["name"].strip())
        added = Place("t", name, point(seat), city["population"] // CENTRE_SHARE, "PH", *divisions(city))
        key = "".join(words(bare(name)))
        twins = [
            town
            for town in by_name[key]
            if town.district in ("", added.district) and km(town, added) < 40 and likeness(town, added) >= 0.8
        ]
        town = max(twins, key=lambda it: (likeness(it, added), -km(it, added)), default=added)
        town.other_names += [name, bare(name)]
        if town is added:
            all_towns.append(added)
