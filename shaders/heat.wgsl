// The attention heat map: a soft spot on each player, as hot as their weight, over a dimmed frame.

struct Spot {
    // In the window's physical pixels.
    centre: vec2<f32>,
    radius: vec2<f32>,
    // From 0 to 1.
    heat: f32,
}

struct Heat {
    // Evenly spaced colours with their opacity, not premultiplied.
    ramp: array<vec4<f32>, 5>,
    // The number of spots, and how far the frame is dimmed.
    count: f32,
    dimming: f32,
    @align(16) spots: array<vec4<f32>, 256>,
}

@group(0) @binding(0) var<uniform> map: Heat;

fn spot(index: u32) -> Spot {
    let place = map.spots[2u * index];
    return Spot(place.xy, place.zw, map.spots[2u * index + 1u].x);
}

// One triangle that covers the viewport.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(corner & 1u) * 4.0 - 1.0, f32(corner & 2u) * 2.0 - 1.0, 0.0, 1.0);
}

@fragment
fn paint(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    // The greatest, not the sum, so that a crowd does not look hotter than anyone in it.
    var heat = 0.0;
    for (var index = 0u; index < u32(map.count); index++) {
        let player = spot(index);
        let out = (pixel.xy - player.centre) / player.radius;
        let nearness = max(1.0 - dot(out, out), 0.0);
        heat = max(heat, player.heat * nearness * nearness);
    }
    let position = min(heat, 1.0) * 4.0;
    let colour = mix(map.ramp[u32(position)], map.ramp[u32(ceil(position))], fract(position));
    return vec4(colour.rgb * colour.a, colour.a + map.dimming * (1.0 - colour.a));
}
