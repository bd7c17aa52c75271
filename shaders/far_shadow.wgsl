// Seen from above, the share of the sun that reaches the ground past the cascades.

import package::constants::{SUN};
import package::frame::{frame, screen_corner};
import package::ground::{ground_height};

const STEPS: u32 = 40u;
// Rise over run across which the sun sets.
const PENUMBRA: f32 = 0.07;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Point {
    let clip = screen_corner(index);
    return Point(clip, clip.xy * vec2f(0.5, -0.5) * frame.far_shadow.z + frame.far_shadow.xy);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let sun_slope = SUN.y / length(SUN.xz);
    let height = ground_height(point.place);
    let reach = max((frame.ground_span.y - height) / sun_slope, 0.0);
    var horizon = 0.0;
    for (var step = 1u; step <= STEPS; step++) {
        let share = f32(step) / f32(STEPS);
        let run = frame.ground_cell + reach * share * share;
        horizon = max(horizon, (ground_height(point.place + normalize(SUN.xz) * run) - height) / run);
    }
    return vec4f(smoothstep(-PENUMBRA, PENUMBRA, sun_slope - horizon));
}
