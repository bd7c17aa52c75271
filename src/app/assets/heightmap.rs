//! Heightmap files, and the ground that they make.

use std::{fs, io::BufReader, path::Path};

use anyhow::{Context, bail, ensure};
use glam::{DVec2, Vec2};
use image::ImageDecoder;

use super::{esri, geotiff, openexr, voids};
use crate::{
    Ground,
    app::output::note,
    config::{ByteOrder, Fit, Terrain},
    landscape::Raster,
};

/// Samples a side.
pub(super) const MAX_SIDE: usize = 8193;
/// Metres. No ground is this high or low, so files use such values for no data.
const VOID: f32 = 32_767.0;

/// Rows of samples: first column at -x, first row at -z.
pub(super) struct Heightmap {
    pub columns: usize,
    pub samples: Vec<f32>,
    pub scale: Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    /// Black is 0, and white 1.
    Picture,
    /// With the metres between columns and between rows, if the file says.
    Metres(Option<Vec2>),
}

pub(super) fn load(path: &Path, byte_order: Option<ByteOrder>, fit: Fit) -> anyhow::Result<Heightmap> {
    let bytes = fs::metadata(path)?.len();
    ensure!(bytes > 0, "the file is empty");
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => png(path),
        Some("r16" | "raw") => raw(path, bytes as usize, byte_order),
        Some("exr") => openexr::load(path, fit),
        Some("tif" | "tiff") => geotiff::load(path, fit),
        Some("asc") => esri::load(path),
        _ => bail!("it must be a .png, .r16, .raw, .exr, .tif or .asc file"),
    }
}

pub(super) fn check_size(columns: usize, rows: usize) -> anyhow::Result<()> {
    ensure!(columns.max(rows) <= MAX_SIDE, "{columns} x {rows} samples is past the limit of {MAX_SIDE} a side");
    ensure!(columns.min(rows) > 0, "it is empty, with {columns} x {rows} samples");
    Ok(())
}

/// Eastwards and southwards, on the WGS 84 ellipsoid.
pub(super) fn metres_per_degree(latitude: f64) -> anyhow::Result<DVec2> {
    const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
    const ECCENTRICITY_SQUARED: f64 = 0.006_694_38;
    ensure!(latitude.abs() < 90.0, "its cells are in degrees, but {latitude} is no latitude");
    let (sine, cosine) = latitude.to_radians().sin_cos();
    let flattening = 1.0 - ECCENTRICITY_SQUARED * sine * sine;
    let radius = EQUATORIAL_RADIUS / flattening.sqrt();
    Ok(DVec2::new(cosine, (1.0 - ECCENTRICITY_SQUARED) / flattening) * radius.to_radians())
}

impl Heightmap {
    pub fn picture(columns: usize, samples: Vec<f32>) -> Self {
        Self { columns, samples, scale: Scale::Picture }
    }

    pub fn in_metres(
        columns: usize,
        mut samples: Vec<f32>,
        spacing: Option<DVec2>,
        no_data: Option<f32>,
    ) -> anyhow::Result<Self> {
        let spacing = spacing.map(|spacing| spacing.as_vec2());
        if let Some(spacing) = spacing {
            ensure!(
                spacing.is_finite() && spacing.min_element() > 0.0,
                "its cells measure {spacing} m, which cannot be"
            );
        }
        samples
            .iter_mut()
            .filter(|&&mut height| Some(height) == no_data || height.abs() >= VOID)
            .for_each(|height| *height = f32::NAN);
        ensure!(samples.iter().any(|height| !height.is_nan()), "it is empty: every sample is marked as no data");
        voids::fill(&mut samples, columns);
        Ok(Self { columns, samples, scale: Scale::Metres(spacing) })
    }

    /// Of a file that does not name its unit. It is a picture if it could be one.
    pub fn of_floats(columns: usize, samples: Vec<f32>, no_data: Option<f32>, fit: Fit) -> anyhow::Result<Self> {
        let map = Self::in_metres(columns, samples, None, no_data)?;
        // Half floats and lossy compression overshoot a little.
        if fit == Fit::Stretch && map.samples.iter().all(|height| (-0.01..=1.01).contains(height)) {
            return Ok(Self::picture(columns, map.samples.into_iter().map(|height| height.clamp(0.0, 1.0)).collect()));
        }
        Ok(map)
    }

    /// `size` is the world's.
    pub fn into_ground(mut self, terrain: &Terrain, size: f32) -> anyhow::Result<Ground> {
        let (lowest, highest) =
            self.samples.iter().fold((f32::MAX, f32::MIN), |(low, high), &height| (low.min(height), high.max(height)));
        let gaps = Vec2::new(self.columns as f32, (self.samples.len() / self.columns) as f32) - 1.0;
        let (floor, factor, spacing) = match (self.scale, terrain.fit) {
            (Scale::Picture, Fit::Stretch) => (0.0, terrain.height, None),
            (Scale::Picture, Fit::Metres) => bail!("it holds greys, not metres: set terrain.fit = \"stretch\""),
            (Scale::Metres(_), Fit::Stretch) => (lowest, terrain.height / (highest - lowest).max(1e-6), None),
            (Scale::Metres(spacing), Fit::Metres) => (lowest, 1.0, spacing),
        };
        self.samples.iter_mut().for_each(|height| *height = (*height - floor) * factor);

        let extent = spacing.map_or(Vec2::splat(size), |spacing| spacing * gaps);
        let finest = (extent / gaps).min_element().max(*Ground::cell_sizes(size).start());
        if finest <= terrain.cell_size / 2.0 {
            note(format_args!(
                "warning: the heightmap is finer than the ground's cells of {} m: try terrain.cell_size = {}",
                terrain.cell_size,
                (finest * 100.0).ceil() / 100.0
            ));
        }
        let raster = Raster::new(self.columns, &self.samples, extent)?;
        Ok(Ground::from_fn_with_cells(size, terrain.cell_size, |x, z| raster.sample(x, z))?)
    }
}

fn unit(sample: u16) -> f32 {
    f32::from(sample) / f32::from(u16::MAX)
}

fn png(path: &Path) -> anyhow::Result<Heightmap> {
    const DAMAGED: &str = "the PNG is cut off or damaged";
    let decoder = image::codecs::png::PngDecoder::new(BufReader::new(fs::File::open(path)?)).context(DAMAGED)?;
    let (columns, rows) = decoder.dimensions();
    check_size(columns as usize, rows as usize)?;
    let picture = image::DynamicImage::from_decoder(decoder).context(DAMAGED)?.into_rgb16();
    // Editors leave channels a few 8-bit steps apart.
    let is_grey =
        |&image::Rgb([red, green, blue]): &image::Rgb<u16>| red.abs_diff(green).max(blue.abs_diff(green)) <= 4 * 257;
    ensure!(picture.pixels().all(is_grey), "the picture is in colour, so its values are ambiguous: save it as grey");
    Ok(Heightmap::picture(columns as usize, picture.pixels().map(|pixel| unit(pixel[1])).collect()))
}

fn raw(path: &Path, bytes: usize, byte_order: Option<ByteOrder>) -> anyhow::Result<Heightmap> {
    let side = (bytes / 2).isqrt();
    check_size(side, side)?;
    ensure!(
        side * side * 2 == bytes,
        "{bytes} bytes is not a square of 16-bit samples: the file is cut off, 8-bit or not square"
    );
    let file = fs::read(path)?;
    let samples = file.as_chunks().0;
    // Swapped bytes turn the finest detail into the coarsest, so neighbours differ far more.
    let roughness = |decode: fn([u8; 2]) -> u16| -> u64 {
        samples.windows(2).map(|pair| u64::from(decode(pair[0]).abs_diff(decode(pair[1])))).sum()
    };
    ensure!(
        byte_order.is_some() || roughness(u16::from_le_bytes) <= 4 * roughness(u16::from_be_bytes),
        "it is far smoother in big-endian byte order than in the usual one: set terrain.byte_order to \"big\" or \"little\""
    );
    let decode = if byte_order == Some(ByteOrder::Big) { u16::from_be_bytes } else { u16::from_le_bytes };
    Ok(Heightmap::picture(side, samples.iter().map(|&sample| unit(decode(sample))).collect()))
}
