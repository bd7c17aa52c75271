/// What a frame drew.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct FrameCounts {
    /// In the main pass.
    pub rocks_drawn: u32,
    pub blades_drawn: u32,
    /// Over all passes.
    pub triangles: u64,
    pub draw_calls: u32,
    /// In the main pass.
    pub rock_draw_calls: u32,
    /// The slots of the cells that survived culling.
    pub rocks_tested: u32,
    /// In view, with no room left in the buffer of rocks to draw.
    pub rocks_dropped: u32,
    pub uploaded_bytes: usize,
    pub shadows_redrawn: bool,
}

impl FrameCounts {
    pub(super) fn add_draw(&mut self, triangles: u32) {
        self.draw_calls += 1;
        self.triangles += u64::from(triangles);
    }
}
