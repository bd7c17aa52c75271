//! The changes to the environment that the backend has yet to hear of.

use crate::{
    landscape::{GroundRegion, Material},
    physics::{Environment, FullTierBackend},
};

pub(crate) struct ForBackend {
    pub edited_ground: Vec<GroundRegion>,
    /// The regions that were loaded or unloaded.
    pub streamed_ground: Vec<GroundRegion>,
    /// The common material and the number of shapes, as the backend has them.
    materials: (Material, usize),
}

fn materials_of(environment: &Environment) -> (Material, usize) {
    (environment.material, environment.shapes.as_slice().len())
}

impl ForBackend {
    pub fn new(environment: &Environment) -> Self {
        Self { edited_ground: Vec::new(), streamed_ground: Vec::new(), materials: materials_of(environment) }
    }

    pub fn send_materials(&mut self, backend: &mut impl FullTierBackend, environment: &Environment) {
        if self.materials != materials_of(environment) {
            self.materials = materials_of(environment);
            backend.set_materials(environment);
        }
    }

    pub fn send_ground(&mut self, backend: &mut impl FullTierBackend, environment: &Environment) {
        let Some(ground) = &environment.ground else { return };
        // Edits come first, while the backend has the old heights from which to lift its bodies.
        self.edited_ground.drain(..).for_each(|region| backend.reshape_ground(ground, &region));
        if !self.streamed_ground.is_empty() {
            backend.stream_ground(ground, &self.streamed_ground);
            self.streamed_ground.clear();
        }
    }
}
