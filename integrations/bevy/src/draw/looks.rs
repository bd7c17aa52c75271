//! The meshes and materials that rocks share.

use std::collections::BTreeMap;

use bevy::{
    asset::RenderAssetUsages,
    ecs::system::SystemParam,
    mesh::{Indices, PrimitiveTopology},
    platform::collections::HashMap,
    prelude::*,
};
use rockfield::{Appearance, ShapeId, Shapes};

/// Steps of 255 to which colours are rounded, so that all rocks share a few dozen materials.
const COLOUR_STEP: u8 = 10;
/// Multiplies the colour of a face along which a rock broke, which has not weathered.
const FRESH_TINT: [f32; 4] = [1.55, 1.5, 1.42, 1.0];

/// How the field is drawn. A change draws all of it anew.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct RockLooks {
    /// Metres from an active `Camera3d` within which rocks are entities, up to 1,000.
    pub view_distance: f32,
    /// By the index into the field's shapes.
    pub shapes: BTreeMap<u8, ShapeLook>,
    /// In place of grass, earth and stone. The ground's UVs are x and z in metres. In a streamed world they jump
    /// by multiples of 128 from tile to tile, so choose a period that divides that.
    pub ground_material: Option<Handle<StandardMaterial>>,
}

impl Default for RockLooks {
    fn default() -> Self {
        Self { view_distance: 150.0, shapes: BTreeMap::new(), ground_material: None }
    }
}

/// Your own meshes and material for one shape.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShapeLook {
    /// Up to four levels, finest first; the last also stands for those after it. With none, the shape's
    /// own are drawn. They have a radius of 1 about the centre of mass, as the shape's own have. The pieces of a
    /// broken rock have meshes of their own.
    pub meshes: Vec<Handle<Mesh>>,
    /// In place of each rock's colour.
    pub material: Option<Handle<StandardMaterial>>,
}

impl ShapeLook {
    /// One mesh at every distance.
    pub fn new(mesh: Handle<Mesh>, material: Handle<StandardMaterial>) -> Self {
        Self { meshes: vec![mesh], material: Some(material) }
    }
}

/// What has been made so far. Each is made when a rock first needs it.
#[derive(Default)]
pub(super) struct Shared {
    /// By shape and level.
    meshes: HashMap<(ShapeId, usize), Handle<Mesh>>,
    materials: HashMap<[u8; 3], Handle<StandardMaterial>>,
}

#[derive(SystemParam)]
pub(super) struct Looks<'w> {
    pub chosen: Res<'w, RockLooks>,
    pub meshes: ResMut<'w, Assets<Mesh>>,
    pub materials: ResMut<'w, Assets<StandardMaterial>>,
}

impl Looks<'_> {
    pub fn view_distance(&self) -> Result<f32> {
        let distance = self.chosen.view_distance;
        if !(0.0..=1000.0).contains(&distance) {
            return Err(format!("RockLooks::view_distance ({distance}) must be from 0 to 1000").into());
        }
        Ok(distance)
    }

    pub fn mesh(&mut self, shared: &mut Shared, shapes: &Shapes, id: ShapeId, level: usize) -> Handle<Mesh> {
        let look = self.chosen.shapes.get(&id.shape).filter(|_| !id.is_piece());
        let own = look.and_then(|look| look.meshes.get(level).or(look.meshes.last()));
        let make = || {
            let rockfield::Mesh { positions, normals, indices, is_fresh, .. } = shapes.mesh(id, level);
            let mut mesh = triangles(positions.clone(), normals.clone(), indices.clone());
            if id.is_piece() {
                let tints = is_fresh.iter().map(|&is_fresh| if is_fresh { FRESH_TINT } else { [1.0; 4] });
                mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, tints.collect::<Vec<_>>());
            }
            self.meshes.add(mesh)
        };
        // The squashes of a shape share their meshes.
        let key = if id.is_piece() { id } else { ShapeId { variant: 0, ..id } };
        own.unwrap_or_else(|| shared.meshes.entry((key, level)).or_insert_with(make)).clone()
    }

    pub fn material(&mut self, shared: &mut Shared, shape: u8, appearance: Appearance) -> Handle<StandardMaterial> {
        let own = self.chosen.shapes.get(&shape).and_then(|look| look.material.as_ref());
        // Rounding each channel alone would tint grey stone.
        let [red, green, blue] = appearance.colour.map(i16::from);
        let round = |value: i16| (f32::from(value) / f32::from(COLOUR_STEP)).round() * f32::from(COLOUR_STEP);
        let colour = [red, green, blue].map(|channel| (round(green) + round(channel - green)) as u8);
        let make = || self.materials.add(matt(Color::srgb_u8(colour[0], colour[1], colour[2])));
        own.unwrap_or_else(|| shared.materials.entry(colour).or_insert_with(make)).clone()
    }
}

pub(super) fn matt(base_color: Color) -> StandardMaterial {
    StandardMaterial { base_color, perceptual_roughness: 0.9, reflectance: 0.2, ..default() }
}

pub(super) fn triangles(positions: Vec<Vec3>, normals: Vec<Vec3>, indices: Vec<u32>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_indices(Indices::U32(indices))
}
