//! Coordinate systems as text: WKT 1 and 2, Esri's dialect, and ArcInfo's older list of names and values.

use std::fmt;

use proj4wkt::parser::{self, Attribute, Processor};

use super::crs::{Crs, Ellipsoid, FOOT, Horizontal, Projection, Vertical};

/// The parser recurses, and no real system has a tenth as many brackets.
const MAX_BRACKETS: usize = 500;

const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"];
const LOCAL: &[&str] = &["LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: &[&str] = &["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];
const UNIT: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

pub(super) fn parse(text: &str) -> Crs {
    let text = text.trim();
    if text.get(..10).is_some_and(|word| word.eq_ignore_ascii_case("projection")) {
        return arc_info(text);
    }
    // Esri writes the horizontal and the vertical system side by side, with nothing around them.
    let list = format!("LIST[{text}]");
    let root = (text.matches('[').count() <= MAX_BRACKETS).then(|| parser::parse(&list, &Tree).ok()).flatten();
    let Some(root) = root else {
        return Crs { horizontal: Some(unknown("its coordinate system is not valid WKT")), vertical: None };
    };
    Crs { horizontal: horizontal(&root), vertical: root.find(VERTICAL).and_then(vertical) }
}

/// `None` if the EPSG dataset has no system with this code.
pub(super) fn of_epsg(code: u16) -> Option<Crs> {
    epsg_utils::epsg_to_wkt2(code.into()).ok().map(parse)
}

fn unknown(reason: &str) -> Horizontal {
    Horizontal::Unknown(reason.into())
}

fn horizontal(root: &Node) -> Option<Horizontal> {
    let system = root.find(&[PROJECTED, GEOGRAPHIC, LOCAL].concat())?;
    let Some(unit) = system.unit() else { return Some(unknown("its coordinate system names no unit")) };
    if system.is(GEOGRAPHIC) {
        let ellipsoid = system.find(&["SPHEROID", "ELLIPSOID"]).and_then(|ellipsoid| {
            Some(Ellipsoid::new(ellipsoid.number(1)? * ellipsoid.unit().unwrap_or(1.0), ellipsoid.number(2)?))
        });
        return Some(Horizontal::Geographic {
            radians_per_unit: unit,
            ellipsoid: ellipsoid.unwrap_or(Ellipsoid::WGS_84),
        });
    }
    let projection = match system.is(LOCAL) {
        true => Projection::TrueToScale,
        false => proj4wkt::wkt_to_projstring(&system.to_string()).map_or(Projection::Unsupported, Projection::Defined),
    };
    Some(Horizontal::Projected { metres_per_unit: unit, projection })
}

fn vertical(system: &Node) -> Option<Vertical> {
    let points_down = |child: &Node| match child.attributes[..] {
        [_, Attribute::Label(direction), ..] => child.is(&["AXIS"]) && direction.eq_ignore_ascii_case("down"),
        [Attribute::Quoted("Direction"), _] => child.number(1).is_some_and(|sign| sign < 0.0),
        _ => false,
    };
    if system.children().any(points_down) {
        return Some(Vertical::depths());
    }
    system.unit().map(Vertical::MetresPerUnit)
}

fn arc_info(text: &str) -> Crs {
    let text = text.to_uppercase();
    let value = |name: &str| {
        text.lines().map(str::split_whitespace).find_map(|mut words| (words.next()? == name).then(|| words.next())?)
    };
    let degrees = |per_unit: f64| Horizontal::Geographic {
        radians_per_unit: per_unit.to_radians(),
        ellipsoid: Ellipsoid::WGS_84,
    };
    let projected = |metres_per_unit, projection| Horizontal::Projected { metres_per_unit, projection };
    let projection = match value("PROJECTION") {
        Some("UTM" | "STATEPLANE" | "TRANSVERSE" | "LAMBERT" | "ALBERS") => Projection::TrueToScale,
        _ => Projection::Unsupported,
    };
    let horizontal = match (value("PROJECTION"), value("UNITS")) {
        (Some("GEOGRAPHIC"), Some("DD") | None) => degrees(1.0),
        (Some("GEOGRAPHIC"), Some("DS")) => degrees(1.0 / 3600.0),
        (_, Some("METERS") | None) => projected(1.0, projection),
        (_, Some("FEET")) => projected(FOOT, projection),
        (_, Some(other)) => match other.parse::<f64>() {
            Ok(units_per_metre) => projected(units_per_metre.recip(), projection),
            Err(_) => unknown(&format!("its cells are in {other}")),
        },
    };
    let vertical = value("ZUNITS").and_then(|unit| match unit.parse::<f64>() {
        Ok(units_per_metre) => Some(Vertical::MetresPerUnit(units_per_metre.recip())),
        Err(_) => Vertical::named(unit),
    });
    Crs { horizontal: Some(horizontal), vertical }
}

/// A keyword, and what stands in its brackets.
struct Node<'a> {
    keyword: &'a str,
    attributes: Vec<Attribute<'a, Node<'a>>>,
}

struct Tree;

impl<'a> Processor<'a> for Tree {
    type Err = std::io::Error;
    type Output = Node<'a>;

    fn process<I>(&self, keyword: &'a str, _: usize, attributes: I) -> Result<Node<'a>, Self::Err>
    where
        I: Iterator<Item = Attribute<'a, Node<'a>>>,
    {
        Ok(Node { keyword, attributes: attributes.collect() })
    }
}

impl Node<'_> {
    fn is(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(self.keyword))
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.attributes.iter().filter_map(|attribute| match attribute {
            Attribute::Keyword(_, child) => Some(child),
            _ => None,
        })
    }

    /// The first in the text, so a projected system is found before the geographic one inside it.
    fn find(&self, keywords: &[&str]) -> Option<&Self> {
        if self.is(keywords) { Some(self) } else { self.children().find_map(|child| child.find(keywords)) }
    }

    fn number(&self, index: usize) -> Option<f64> {
        match self.attributes.get(index)? {
            Attribute::Number(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// In metres or radians. WKT 2 may put it in each axis.
    fn unit(&self) -> Option<f64> {
        let in_axes = self.children().filter(|child| child.is(&["AXIS"])).flat_map(Node::children);
        self.children().chain(in_axes).find(|child| child.is(UNIT))?.number(1)
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = |attribute: &Attribute<Node>| match attribute {
            Attribute::Quoted(text) => format!("\"{text}\""),
            Attribute::Number(text) | Attribute::Label(text) => (*text).to_owned(),
            Attribute::Keyword(_, child) => child.to_string(),
        };
        write!(out, "{}[{}]", self.keyword, self.attributes.iter().map(text).collect::<Vec<_>>().join(","))
    }
}
