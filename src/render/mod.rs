//! wgpu, one file per pass. It reads the world and never changes it. `frame.rs` has the order.

mod bindings;
mod counts;
mod cull;
mod dust;
mod far_shadow;
mod finish;
mod frame;
mod gpu;
mod grass;
mod ground_maps;
mod instances;
mod lighting;
mod measure;
mod picture;
mod pipelines;
mod puffs;
mod rocks;
mod settings;
mod shaders;
mod shadows;
mod slots;
mod targets;
mod terrain;
mod uniforms;
mod view;
mod wall;

pub use counts::FrameCounts;
pub use frame::{Look, Moment, Renderer};
pub use gpu::Gpu;
pub use measure::{Measured, Pass};
pub use picture::Picture;
pub use puffs::Puffs;
pub use settings::{GraphicsSettings, PresentMode, Quality, WindSettings};
pub use shaders::{SHADERS, compose};
pub use view::View;
pub use wall::Wall;
