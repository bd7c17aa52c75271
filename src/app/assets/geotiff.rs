//! TIFF heightmaps. With GeoTIFF's tags they are in metres, and without them pictures like any other.

use std::{fs::File, io::BufReader, path::Path};

use anyhow::{Context, anyhow, bail, ensure};
use glam::DVec2;
use tiff::{
    ColorType, TiffError,
    decoder::{Decoder, DecodingResult, Limits},
    tags::Tag,
};

use super::heightmap::{Heightmap, MAX_SIDE, check_size, metres_per_degree};
use crate::config::Fit;

/// GeoTIFF's keys, and the values that matter here.
const MODEL_TYPE: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const LINEAR_UNIT: u16 = 3076;
const VERTICAL_UNIT: u16 = 4099;
/// The international foot and the US survey foot, which differ by two parts in a million.
const FEET: [u16; 2] = [9002, 9003];
const FOOT: f64 = 0.3048;

type Tiff = Decoder<BufReader<File>>;

/// Where the samples lie on the earth.
struct Placement {
    /// Metres east from one column to the next, and south from one row to the next.
    spacing: DVec2,
    /// Metres in one unit of height.
    vertical_unit: f64,
}

pub(super) fn load(path: &Path, fit: Fit) -> anyhow::Result<Heightmap> {
    read(path, fit).map_err(|error| match error.downcast_ref() {
        Some(TiffError::UnsupportedError(_)) | None => error,
        Some(_) => anyhow!("the TIFF is cut off or damaged: {error}"),
    })
}

fn read(path: &Path, fit: Fit) -> anyhow::Result<Heightmap> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_SIDE * MAX_SIDE * size_of::<f64>();
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut tiff = Decoder::new(BufReader::new(File::open(path)?))?.with_limits(limits);
    let (columns, rows) = tiff.dimensions().map(|(columns, rows)| (columns as usize, rows as usize))?;
    check_size(columns, rows)?;
    ensure!(
        matches!(tiff.colortype()?, ColorType::Gray(8 | 16 | 32 | 64)),
        "it is in colour or has several bands, so its heights are ambiguous: save one band of 8 bits or more"
    );
    let placement = placement(&mut tiff, rows)?;
    let no_data = tiff.find_tag(Tag::GdalNodata)?.map(|value| value.into_string()).transpose()?;
    let no_data =
        no_data.map(|text| text.trim().parse::<f32>()).transpose().context("its no-data value is no number")?;

    let pixels = tiff.read_image()?;
    let white = match pixels {
        DecodingResult::U8(_) => Some(f32::from(u8::MAX)),
        DecodingResult::U16(_) => Some(f32::from(u16::MAX)),
        _ => None,
    };
    let mut samples = floats(pixels);
    let Some(Placement { spacing, vertical_unit }) = placement else {
        return match white {
            Some(white) => Ok(Heightmap::picture(columns, samples.into_iter().map(|grey| grey / white).collect())),
            None => Heightmap::of_floats(columns, samples, no_data, fit),
        };
    };
    if spacing.y < 0.0 {
        samples = samples.chunks(columns).rev().flatten().copied().collect();
    }
    let mut map = Heightmap::in_metres(columns, samples, Some(spacing.with_y(spacing.y.abs())), no_data)?;
    map.samples.iter_mut().for_each(|height| *height *= vertical_unit as f32);
    Ok(map)
}

fn floats(pixels: DecodingResult) -> Vec<f32> {
    macro_rules! convert {
        ($($kind:ident)*) => {
            match pixels {
                DecodingResult::F32(values) => values,
                DecodingResult::F16(values) => values.into_iter().map(f32::from).collect(),
                $(DecodingResult::$kind(values) => values.into_iter().map(|value| value as f32).collect(),)*
            }
        };
    }
    convert!(U8 U16 U32 U64 I8 I16 I32 I64 F64)
}

/// `None` for a plain TIFF.
fn placement(tiff: &mut Tiff, rows: usize) -> anyhow::Result<Option<Placement>> {
    let mut numbers = |tag| tiff.find_tag(tag)?.map_or(Ok(Vec::new()), |value| value.into_f64_vec());
    let (scale, tie) = (numbers(Tag::ModelPixelScaleTag)?, numbers(Tag::ModelTiepointTag)?);
    // The step between samples, and the y of the first row.
    let (step, top) = match (&scale[..], &tie[..], &numbers(Tag::ModelTransformationTag)?[..]) {
        (&[east, south, ..], &[_, row, _, _, y, ..], _) => (DVec2::new(east, south), y + row * south),
        (&[east, south, ..], ..) => (DVec2::new(east, south), 0.0),
        (_, _, &[east, 0.0, _, _, 0.0, north, _, y, ..]) => (DVec2::new(east, -north), y),
        (_, _, []) => return Ok(None),
        _ => bail!("its grid is rotated: warp it so that north is up"),
    };
    let keys = tiff.find_tag_unsigned_vec::<u16>(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
    let key = |id: u16| keys.chunks_exact(4).skip(1).find(|entry| entry[0] == id).map(|entry| entry[3]);
    let metres_in = |unit: u16| if key(unit).is_some_and(|code| FEET.contains(&code)) { FOOT } else { 1.0 };
    let spacing = match key(MODEL_TYPE) {
        Some(GEOGRAPHIC) => step * metres_per_degree(top - step.y * rows as f64 / 2.0)?,
        _ => step * metres_in(LINEAR_UNIT),
    };
    Ok(Some(Placement { spacing, vertical_unit: metres_in(VERTICAL_UNIT) }))
}
