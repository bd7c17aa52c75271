//! The hulls that a graph's bodies have. A piece of a broken rock gets its own when the first such body comes.

use super::{body::Surface, hull::Hull};
use crate::landscape::{ShapeId, Shapes};

const NONE: u16 = u16::MAX;

pub(super) struct HullTable {
    shapes: Shapes,
    /// By [`ShapeId::shape`].
    surfaces: Vec<Surface>,
    /// By [`ShapeId::index`], the place in `hulls`.
    places: Vec<u16>,
    hulls: Vec<Hull>,
}

impl HullTable {
    pub fn new(shapes: &Shapes) -> Self {
        let mut table = Self { shapes: shapes.clone(), surfaces: Vec::new(), places: Vec::new(), hulls: Vec::new() };
        table.set_shapes(shapes, |_| Surface::default());
        table
    }

    /// `shapes` may have more than before, after the same ones. `surface_of` is asked with each one's index.
    pub fn set_shapes(&mut self, shapes: &Shapes, surface_of: impl Fn(usize) -> Surface) {
        (self.shapes, self.surfaces) = (shapes.clone(), (0..shapes.as_slice().len()).map(surface_of).collect());
        self.places.resize(self.surfaces.len() * Shapes::IDS, NONE);
        for (index, &place) in self.places.iter().enumerate().filter(|&(_, &place)| place != NONE) {
            self.hulls[usize::from(place)].surface = self.surfaces[index / Shapes::IDS];
        }
        shapes.wholes().for_each(|id| self.admit(id));
    }

    #[inline]
    pub fn admit(&mut self, id: ShapeId) {
        if self.places[id.index()] == NONE {
            self.add(id);
        }
    }

    #[cold]
    fn add(&mut self, id: ShapeId) {
        let mut hull = Hull::new(self.shapes.hull(id));
        hull.surface = self.surfaces[usize::from(id.shape)];
        self.places[id.index()] = self.hulls.len() as u16;
        self.hulls.push(hull);
    }

    /// Of a shape that was admitted.
    #[inline(always)]
    pub fn place(&self, id: ShapeId) -> usize {
        self.places[id.index()].into()
    }

    #[inline(always)]
    pub fn at(&self, place: usize) -> &Hull {
        &self.hulls[place]
    }

    #[inline(always)]
    pub fn of(&self, id: ShapeId) -> &Hull {
        self.at(self.place(id))
    }
}
