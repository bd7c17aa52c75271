// A rock on the GPU. The layout matches `render/instances.rs`.

struct Instance {
    position: vec3f,
    // Metres. 0 marks an empty slot.
    radius: f32,
    rotation: vec2u,
    // sRGB and wetness.
    colour: u32,
    // Bytes from the lowest: roughness, hull, flags, seed.
    traits: u32,
}

// A run of slots that is culled as one, and the box that holds its rocks.
struct Cell {
    low: vec3f,
    // A rock of it has changed since the box was fitted.
    is_stale: atomic<u32>,
    high: vec3f,
}

// An instance as the vertex stage gets it.
struct Drawn {
    @location(0) sphere: vec4f,
    @location(1) rotation: vec4f,
    @location(2) colour: vec4f,
    @location(3) traits: vec4u,
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}
