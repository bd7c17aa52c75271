//! TIFF rasters. With GeoTIFF's tags they hold heights, and without them they are pictures like any other.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use geotiff_core::geokeys::GeoKeyDirectory;
use glam::{DAffine2, DVec2};
use tiff::{TiffError, tags::Tag};

use super::{
    bands::{self, DAMAGED, Tiff},
    crs::Vertical,
    geokeys,
    grid::Grid,
    metadata::{Metadata, parse_number},
};

/// XML with the scale and the unit of each band.
const GDAL_METADATA: Tag = Tag::Unknown(42112);
/// The `NewSubfileType` of a mask at full size.
const MASK: usize = 4;
const UNSIGNED: usize = 1;

pub(super) fn read(path: &Path) -> anyhow::Result<(Grid, Metadata)> {
    let attempt = || {
        let mut tiff = bands::open(path)?;
        let metadata = metadata(&mut tiff)?;
        anyhow::Ok((grid(&mut tiff, &metadata)?, metadata))
    };
    attempt().map_err(|error| match error.downcast_ref() {
        None => error,
        Some(TiffError::UnsupportedError(cause)) => anyhow!("{cause}"),
        Some(_) => anyhow!("{DAMAGED}: {error}"),
    })
}

fn grid(tiff: &mut Tiff, metadata: &Metadata) -> anyhow::Result<Grid> {
    let bands = bands::first(tiff, Tag::SamplesPerPixel)?.unwrap_or(1);
    let has_alpha = bands == 2 && matches!(bands::first(tiff, Tag::ExtraSamples)?, Some(1 | 2));
    ensure!(bands == 1 || has_alpha, "it is in colour or has several bands, so its heights are ambiguous: save one");
    let bits = bands::first(tiff, Tag::BitsPerSample)?.unwrap_or(1);
    let is_grey = bits <= 16 && bands::first(tiff, Tag::SampleFormat)?.unwrap_or(UNSIGNED) == UNSIGNED;
    let mut grid = Grid {
        columns: bands::size(tiff)?.0,
        values: bands::read(tiff, 0, metadata.no_data.unwrap_or(0.0))?,
        white: (is_grey && !metadata.is_georeferenced()).then(|| ((1 << bits) - 1) as f32),
    };
    if has_alpha {
        grid.hide(&bands::read(tiff, 1, 0.0)?)?;
    }
    while tiff.more_images() {
        tiff.next_image()?;
        if bands::first(tiff, Tag::NewSubfileType)? == Some(MASK) {
            grid.hide(&bands::read(tiff, 0, 0.0)?)?;
        }
    }
    Ok(grid)
}

fn numbers(tiff: &mut Tiff, tag: Tag) -> anyhow::Result<Vec<f64>> {
    Ok(tiff.find_tag(tag)?.map(|value| value.into_f64_vec()).transpose()?.unwrap_or_default())
}

/// The tiff crate refuses text that is not UTF-8, and a citation is often Latin-1.
fn text(tiff: &mut Tiff, tag: Tag) -> anyhow::Result<Option<String>> {
    let mut buffer = tiff::tags::ValueBuffer::empty(tiff::tags::Type::ASCII);
    let entry = tiff.image_ifd().find_tag_buf(tag, &mut buffer)?;
    // One character for each byte keeps the geo keys' offsets into the text.
    let letter = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '?' };
    Ok(entry.map(|_| buffer.as_bytes().iter().map(letter).collect::<String>().trim_end_matches('\0').to_owned()))
}

fn metadata(tiff: &mut Tiff) -> anyhow::Result<Metadata> {
    let directory = tiff.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
    let (doubles, citations) = (numbers(tiff, Tag::GeoDoubleParamsTag)?, text(tiff, Tag::GeoAsciiParamsTag)?);
    let keys = GeoKeyDirectory::parse(&directory, &doubles, &citations.unwrap_or_default());
    ensure!(keys.is_some() || directory.is_empty(), "its geo keys are damaged");
    let crs = keys.as_ref().map(geokeys::crs).unwrap_or_default();

    let (pixel_scale, tie_points) = (numbers(tiff, Tag::ModelPixelScaleTag)?, numbers(tiff, Tag::ModelTiepointTag)?);
    let transform = match (&pixel_scale[..], &numbers(tiff, Tag::ModelTransformationTag)?[..]) {
        (&[east, south, ..], _) => {
            let [column, row, _, x, y] = tie_points.first_chunk().copied().unwrap_or_default();
            let step = DVec2::new(east, -south);
            Some(DAffine2::from_scale_angle_translation(step, 0.0, DVec2::new(x, y) - step * DVec2::new(column, row)))
        }
        (_, &[column_x, row_x, _, x, column_y, row_y, _, y, ..]) => {
            Some(DAffine2::from_cols_array(&[column_x, column_y, row_x, row_y, x, y]))
        }
        _ => None,
    };
    // GDAL heeds the scale of z only in a file with a vertical system, since others hold anything there.
    let z_scale = pixel_scale.get(2).copied().filter(|&scale| scale != 0.0 && crs.vertical.is_some());

    let xml = text(tiff, GDAL_METADATA)?;
    let items = xml.as_deref().map(roxmltree::Document::parse).transpose().context("its GDAL metadata is damaged")?;
    let item = |role: &str| {
        let mut items = items.as_ref()?.root_element().children();
        items.find(|item| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0"))?.text()
    };
    let no_data = text(tiff, Tag::GdalNodata)?.filter(|text| !text.trim().is_empty());
    let no_data = no_data.as_deref().map(parse_number).transpose().context("its no-data value is damaged")?;
    let metadata = Metadata {
        no_data: no_data.map(|value| value as f32),
        scale: item("scale").map(parse_number).transpose()?.or(z_scale),
        vertical: item("unittype").and_then(Vertical::named),
        transform,
        horizontal: None,
    };
    Ok(metadata.or(crs.into()))
}
