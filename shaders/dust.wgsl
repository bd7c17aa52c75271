// Dust, spray and fire. A mote is a function of its puff and its age, so nothing is stepped or stored.

import package::atmosphere::{SUNLIGHT, ambient_light, through_haze};
import package::constants::{FIRE, SPRAY, SUN};
import package::frame::{frame, to_clip};
import package::ground::{ground_height};
import package::lighting::{sunlit};
import package::noise::{TURN2, noise2, randoms};
import package::targets::{solid_depth};
import package::wind::{wind};

// As in `render/puffs.rs`.
struct Puff {
    // With its radius.
    @location(0) sphere: vec4f,
    // With its opacity.
    @location(1) velocity: vec4f,
    // Its birth and its life in seconds, and the pace at which it ages.
    @location(2) times: vec3f,
    @location(3) kind: u32,
    @location(4) seed: u32,
}

struct Mote {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) offset: vec3f,
    // Its radius, opacity, share of its life, and share of the sun.
    @location(2) @interpolate(flat) state: vec4f,
    @location(3) @interpolate(flat) random: vec4f,
    @location(4) @interpolate(flat) kind: u32,
}

const DUST_COLOUR: vec3f = vec3f(0.37, 0.325, 0.265);
const SPRAY_COLOUR: vec3f = vec3f(0.6, 0.66, 0.68);
// Seconds in which the air stops dust.
const DRAG_TIME: f32 = 0.55;

@vertex
fn vertex(@builtin(vertex_index) index: u32, puff: Puff) -> Mote {
    let age = (frame.time - puff.times.x) * puff.times.z;
    let spent = age / puff.times.y;
    if age < 0.0 || spent >= 1.0 {
        return Mote();
    }
    let random = randoms(puff.seed + index / 6u);
    let velocity = puff.velocity.xyz + (random.xyz - 0.5) * (puff.sphere.w * 2.0 + length(puff.velocity.xyz) * 0.5);
    var centre = puff.sphere.xyz;
    var radius = puff.sphere.w * (0.7 + 0.6 * random.w);
    var stretch = 1.0;
    if puff.kind == SPRAY {
        // A sheet from the water up to where its top has flown.
        let top = max(velocity.y * age - 4.9 * age * age, 0.0);
        centre += vec3f(velocity.x * age * 0.4, top * 0.3, velocity.z * age * 0.4);
        radius *= 0.6 + spent * 0.7;
        stretch = 1.0 + top * 0.7 / radius;
    } else {
        let slowed = DRAG_TIME * (1.0 - exp(-age / DRAG_TIME));
        let breeze = vec3f(wind.direction.x, 0.0, wind.direction.y) * min(wind.strength, 8.0) * 1.3;
        radius *= 0.35 + 1.5 * sqrt(spent);
        centre += velocity * slowed + (breeze + vec3f(0.0, (0.2 + 0.4 * random.w) * (1.0 + puff.sphere.w * 0.5), 0.0)) * (age - slowed);
        centre.y = max(centre.y, ground_height(centre.xz) + radius * 0.4);
    }
    centre -= frame.eye;

    // One that fills the screen would be a flat veil, and the dearest to draw.
    let apart = smoothstep(1.0, 2.5, dot(centre, frame.forward) / radius);
    let opacity = puff.velocity.w * smoothstep(0.0, 0.03, spent + 0.01) * (1.0 - spent) * (1.0 - spent) * apart;
    if opacity < 0.004 {
        return Mote();
    }
    let place = index % 6u;
    let corner = vec2f(vec2u(0x32u >> place, 0x2cu >> place) & vec2u(1u)) * 2.0 - 1.0;
    let offset = centre + (normalize(frame.right) * corner.x + normalize(frame.up) * corner.y * stretch) * radius;
    return Mote(to_clip(offset), corner, offset, vec4f(radius, opacity, spent, sunlit(centre + SUN * radius, SUN)), random, puff.kind);
}

// Premultiplied.
@fragment
fn fragment(mote: Mote) -> @location(0) vec4f {
    let inside = 1.0 - dot(mote.corner, mote.corner);
    let radius = mote.state.x;
    let room = solid_depth(mote.clip.xy, 0) - dot(mote.offset, frame.forward);
    var softness = saturate(room / radius + 0.25 * inside);
    if mote.kind == SPRAY {
        softness *= saturate((mote.offset.y + frame.eye.y - frame.water_level) * 8.0);
    }
    if inside <= 0.0 || softness == 0.0 {
        discard;
    }
    let place = mote.corner * select(vec2f(1.7), vec2f(6.0, 4.0), mote.kind == SPRAY) + mote.random.xy * 97.0;
    let broad = noise2(place + mote.state.z * (mote.random.zw - 0.5) * 3.0);
    let fine = noise2(TURN2 * place * 2.6 - mote.state.z * 1.5);
    let lumps = broad.z * 0.5 + fine.z * 0.3;
    var alpha = saturate(inside * inside * (1.0 + lumps * 1.4) + lumps * 0.25 * inside);
    if mote.kind == SPRAY {
        // It tears into drops as it rises and ages.
        alpha = smoothstep(0.0, 0.35, inside * 0.7 + lumps + fine.z * 0.3 - 0.35 - mote.corner.y * 0.25 - mote.state.z * 0.3) * saturate(inside * 4.0) * 0.8;
    }
    alpha *= softness * mote.state.y;
    if mote.kind == FIRE {
        let heat = saturate(inside + lumps * 0.5 - mote.state.z);
        return vec4f(mix(vec3f(2.2, 0.45, 0.06), vec3f(9.0, 5.5, 2.0), heat * heat), 0.6) * alpha;
    }

    // It is lit as a lumpy ball, and glows with the sun behind it.
    let tilt = mote.corner - broad.xy * 0.3;
    let view = normalize(mote.offset);
    let normal = normalize(normalize(frame.right) * tilt.x + normalize(frame.up) * tilt.y - view * 0.6);
    let sun = (0.48 + 0.36 * dot(normal, SUN) + 0.5 * pow(saturate(dot(view, SUN)), 4.0)) * mote.state.w;
    let albedo = select(DUST_COLOUR * (0.85 + 0.3 * mote.random.x), SPRAY_COLOUR, mote.kind == SPRAY);
    return vec4f(through_haze(albedo * (SUNLIGHT * sun + ambient_light(normal)), mote.offset), 1.0) * alpha;
}
