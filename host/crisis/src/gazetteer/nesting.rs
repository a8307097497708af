//! Tells which places lie inside which.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::entry::Entry;
use super::table;
use crate::{Extent, Place, Point};

/// The outline of each region and subregion, by its name and country.
static OUTLINES: LazyLock<HashMap<(&str, &str), Outline>> =
    LazyLock::new(|| table::outlines().leak().lines().filter_map(Outline::parse).collect());

/// What a region is made of.
struct Outline {
    /// Its whole provinces, and its districts with their provinces. If there are none, the circle alone bounds it.
    members: Vec<(&'static str, Option<&'static str>)>,
    /// The radius of a circle around its centre that bounds it.
    radius_km: Option<f64>,
}

impl Outline {
    fn parse(line: &'static str) -> Option<((&'static str, &'static str), Self)> {
        let mut fields = line.split('\t');
        let key = (fields.next()?, fields.next()?);
        let radius_km = fields.next()?.parse().ok().filter(|km| *km > 0.0);
        let members = fields.filter_map(|member| member.split_once('|'));
        let members =
            members.map(|(province, district)| (province, Some(district).filter(|it| !it.is_empty())));
        Some((key, Self { members: members.collect(), radius_km }))
    }

    fn has(&self, province: Option<&str>, district: Option<&str>) -> bool {
        self.members.is_empty()
            || self
                .members
                .iter()
                .any(|(own, part)| Some(*own) == province && (part.is_none() || *part == district))
    }
}

/// The fields that a [`Place`] and an [`Entry`] share.
struct Position<'a> {
    name: &'a str,
    extent: Extent,
    country: Option<&'a str>,
    province: Option<&'a str>,
    district: Option<&'a str>,
    point: Point,
}

impl Position<'_> {
    fn outline(&self) -> Option<&Outline> {
        let outlines: &HashMap<(&str, &str), Outline> = &OUTLINES;
        outlines.get(&(self.name, self.country?))
    }

    /// Whether it is a city that is also its own district, as Manila is the City of Manila.
    fn is_whole_district(&self) -> bool {
        fn bare(name: &str) -> &str {
            name.strip_prefix("City of ").or(name.strip_suffix(" City")).unwrap_or(name)
        }
        self.district.is_some_and(|district| bare(district) != district && bare(district) == bare(self.name))
    }

    fn contains(&self, inner: &Position<'_>) -> bool {
        let is_smaller = self.extent > inner.extent;
        let shares_district = || (self.province, self.district) == (inner.province, inner.district);
        self.country == inner.country
            && match self.extent {
                Extent::Town => {
                    inner.extent == Extent::Town
                        && shares_district()
                        && self.is_whole_district()
                        && !inner.is_whole_district()
                }
                Extent::District => is_smaller && shares_district(),
                Extent::Province => is_smaller && self.province == inner.province,
                Extent::Subregion | Extent::Region => {
                    is_smaller && self.outline().is_some_and(|outline| self.encloses(outline, inner))
                }
                Extent::Country => is_smaller,
            }
    }

    fn encloses(&self, outline: &Outline, inner: &Position<'_>) -> bool {
        let is_member = match inner.outline().filter(|_| inner.extent == Extent::Subregion) {
            Some(Outline { members, .. }) if !members.is_empty() => {
                members.iter().all(|(province, district)| outline.has(Some(province), *district))
            }
            _ => outline.has(inner.province, inner.district),
        };
        is_member && outline.radius_km.is_none_or(|km| self.point.km_to(inner.point) <= km)
    }
}

impl Place {
    /// Whether `other` is a smaller place inside this one, such as a town in its province, metropolitan area or
    /// island. No place contains itself.
    pub fn contains(&self, other: &Self) -> bool {
        self.position().contains(&other.position())
    }

    fn position(&self) -> Position<'_> {
        let [country, province, district] =
            [&self.country, &self.province, &self.district].map(|it| it.as_deref());
        Position { name: &self.name, extent: self.extent, country, province, district, point: self.point }
    }
}

impl Entry {
    /// As [`Place::contains`].
    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.position().contains(&other.position())
    }

    fn position(&self) -> Position<'_> {
        let around = &self.divisions;
        let [country, province, district] =
            [&around.country, &around.province, &around.district].map(|it| it.as_deref());
        Position { name: &self.name, extent: self.extent, country, province, district, point: self.point }
    }
}
