// Sun, sky and haze, in linear light.

import package::constants::{SUN};
import package::frame::{frame};
import package::noise::{fractal2};

const SUNLIGHT: vec3f = vec3f(2.75, 2.42, 1.95);
const ZENITH: vec3f = vec3f(0.085, 0.21, 0.56);
const HORIZON: vec3f = vec3f(0.56, 0.68, 0.82);
// Metres of air at ground level that hide 63% of what is behind them.
const HAZE_DISTANCE: f32 = 1700.0;

fn clear_sky(direction: vec3f) -> vec3f {
    let sunward = max(dot(direction, SUN), 0.0);
    let glow = pow(sunward, 6.0) * 0.2 + pow(sunward, 90.0) * 0.7;
    return mix(ZENITH, HORIZON, exp(-4.5 * max(direction.y, 0.0))) + vec3f(1.0, 0.82, 0.58) * glow;
}

fn cloudy_sky(direction: vec3f, octaves: u32) -> vec3f {
    let place = direction.xz / (max(direction.y, 0.0) + 0.14) * 1.3 + 3.0;
    let density = fractal2(place, octaves);
    let shade = saturate((density - fractal2(place + SUN.xz * 0.22, 2u)) * 1.8 + 0.72 - density * 0.5);
    let cloud = mix(vec3f(0.5, 0.56, 0.68), vec3f(1.35, 1.28, 1.18), shade);
    return mix(clear_sky(direction), cloud, smoothstep(0.04, 0.36, density) * smoothstep(0.0, 0.14, direction.y) * 0.92);
}

// What the sky and the lit ground shine on a surface.
fn ambient_light(normal: vec3f) -> vec3f {
    if frame.in_space != 0u {
        return vec3f(0.035, 0.04, 0.055);
    }
    return mix(vec3f(0.17, 0.17, 0.1), vec3f(0.36, 0.45, 0.62), normal.y * 0.5 + 0.5);
}

fn through_haze(colour: vec3f, offset: vec3f) -> vec3f {
    if frame.in_space != 0u {
        return colour;
    }
    // The air thins with height, so the view from above is clear.
    let thickness = length(offset) / (HAZE_DISTANCE + frame.altitude * 14.0);
    let direction = normalize(offset);
    let before_horizon = 1.0 - smoothstep(0.5, 1.0, length(offset.xz) / frame.horizon);
    return mix(clear_sky(vec3f(direction.x, 0.05 * before_horizon, direction.z)), colour, exp(-thickness) * before_horizon);
}
