// The look of stone, in the rock's own frame, so that the pattern rolls with it.

import package::frame::{frame};
import package::noise::{noise3, randoms};

struct Surface {
    albedo: vec3f,
    normal: vec3f,
    roughness: f32,
    // 1 in the open, less in a crack.
    openness: f32,
}

struct Stone {
    colour: vec3f,
    roughness: f32,
    // 1 on a face along which the rock broke. It has not weathered, so it is paler and has no lichen.
    freshness: f32,
    seed: u32,
}

const TURN: mat3x3f = mat3x3f(0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6);

// `radius` is in metres and in pixels. Each layer averages to nothing and fades with size on
// screen, the relief first, so a far rock needs no noise and no switch shows.
fn stone(local: vec3f, normal: vec3f, radius: vec2f, rock: Stone) -> Surface {
    let colour = rock.colour * mix(vec3f(1.0), vec3f(1.55, 1.5, 1.42), rock.freshness);
    var surface = Surface(colour, normal, rock.roughness, 1.0);
    let mottling = smoothstep(4.0, 10.0, radius.y);
    if mottling == 0.0 {
        return surface;
    }
    let random = randoms(rock.seed);
    // A larger rock has more features, though not in proportion.
    let scale = 1.9 * sqrt(clamp(radius.x, 0.1, 3.0));
    let place = local * scale + random.xyz * 61.0;
    let pixels = radius.y / scale;
    let broad = noise3(place * 1.5);
    let medium = noise3(TURN * place * 4.1 + broad.xyz * 0.25);
    let bedding = sin(dot(place, normalize(random.yzw - 0.49)) * 11.0 + broad.w * 3.0 + medium.w) * random.x * random.x;
    var tint = vec3f(1.0) + broad.w * vec3f(0.34, 0.27, 0.2) + medium.w * 0.2 + bedding * vec3f(0.16, 0.13, 0.09);
    var lichen = broad.w * 0.55 - medium.w * 0.45 + random.w * 0.4 - 0.55;

    let relief = smoothstep(10.0, 28.0, radius.y);
    if relief > 0.0 {
        let fine = noise3(place * 11.3);
        let visible = smoothstep(vec3f(10.0, 35.0, 80.0), vec3f(30.0, 90.0, 190.0), vec3f(pixels)) * relief;
        // Folding the middle octave leaves chipped ridges.
        var slope = broad.xyz * 0.14 + (medium.xyz * TURN) * 0.13 * clamp(medium.w * 9.0 + 1.5, -1.0, 1.0) + fine.xyz * 0.12 * visible.x;
        tint += fine.w * 0.14 * visible.x;
        lichen += fine.w * 0.13 * visible.x;
        if visible.y > 0.0 {
            let grain = noise3(TURN * place * 31.0);
            let speckle = noise3(place * 83.0);
            slope += (grain.xyz * TURN) * 0.1 * visible.y + speckle.xyz * 0.07 * visible.z;
            tint += grain.w * 0.16 * visible.y + speckle.w * abs(speckle.w) * 0.5 * visible.z;
            lichen += grain.w * 0.07 * visible.y;
        }
        let fault = noise3(TURN * place * 0.9 + 19.0);
        let across = (fault.w + medium.w * 0.07 + fine.w * 0.022) / (0.014 + 0.9 / pixels);
        let crack = exp(-across * across) * smoothstep(-0.15, 0.35, broad.w) * visible.x;
        slope += (fault.xyz * TURN) * across * crack * 1.2;
        surface.openness = 1.0 - crack * 0.75;
        surface.normal = normalize(normal - (slope - normal * dot(slope, normal)) * relief);
    }
    let growth = mix(vec3f(0.36, 0.38, 0.29), vec3f(0.34, 0.27, 0.08), step(0.8, random.z));
    let grown = smoothstep(0.0, 0.09, lichen) * 0.6 * (1.0 - rock.freshness) * f32(frame.in_space == 0u);
    surface.albedo = mix(colour, mix(colour * tint, growth * tint.y, grown), mottling);
    return surface;
}
