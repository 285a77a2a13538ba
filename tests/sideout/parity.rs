//! The models, against the outputs of their authors' PyTorch code.

use burn::module::Module;
use burn::tensor::{Device, Distribution, Tensor, TensorData};
use glam::vec2;
use proptest::prelude::*;
use serde_json::Value;
use sideout::dataset::{BoundingBox, Profile};
use sideout::model::{
    Backbone, BackboneConfig, Batch, Corners, Decompl, Figure, Looks, Model, Picture, Pooling, Precision, Scene,
    StateDict, Target, TeamPool, resize_weights, roi_align,
};
use sideout::progress::Progress;
use sideout::train::{Preset, fetch_weights, read_weights};

use crate::fixtures::{assert_output, cases, flat, sizes, tensor, values};
use crate::support::{Sandbox, assert_agree, open_gpu, seeded, shared, skip};

const DECOMPL: [&str; 3] = ["decompl_volleyball", "decompl_paper", "decompl_collective"];

/// A case's frames as scenes whose pixels are the grid's cells, with the features that it gives or implies.
fn scenes(case: &Value, grid: [usize; 2], device: &Device) -> Vec<Scene> {
    let inputs = &case["inputs"];
    let shape = sizes(&inputs.get("boxes").unwrap_or(&inputs["roi_features"])["shape"]);
    let (count, slots) = (shape[0] * shape[1], shape[2]);
    // Where the boxes do not matter, they keep the slots in order.
    let in_a_row = (0..count * slots).flat_map(|slot| [slot as f32, 0.0, slot as f32, 0.0]).collect();
    let boxes = inputs.get("boxes").map_or(in_a_row, values).as_chunks().0.to_vec();
    let features = match inputs.get("feature_map") {
        Some(map) => flat(roi_align(tensor(map, device), &boxes, grid)),
        None => inputs.get("roi_features").map(values).unwrap_or_default(),
    };
    let counts = inputs.get("counts").map_or(vec![slots; count], |counts| sizes(&counts["values"]));
    let (width, action) = (features.len() / boxes.len(), Profile::volleyball().player_actions().next().unwrap());
    let scene = |scene: usize| {
        let figure = |number: usize| {
            let (slot, [x1, y1, x2, y2]) = (scene * slots + number, boxes[scene * slots + number]);
            let bounds = BoundingBox::from_corners(vec2(x1, y1), vec2(x2, y2));
            Figure { features: features[slot * width..][..width].to_vec(), ..Figure::new(number, bounds, action) }
        };
        Scene::new((0..counts[scene]).map(figure).collect(), vec2(grid[1] as f32, grid[0] as f32))
    };
    (0..count).map(scene).collect()
}

/// Runs a case from wherever it starts, and checks all that comes out of the model.
fn check_decompl(case: &Value, weights: &StateDict, device: &Device) {
    let (inputs, outputs, grid) =
        (&case["inputs"], &case["outputs"], sizes(&case["config"]["grid"]).try_into().unwrap());
    let pooling = if case["config"]["pooling"] == "sum" { Pooling::Sum } else { Pooling::Softmax };
    let [items, labels] = sizes(&outputs["group_logits"]["shape"]).try_into().unwrap();
    let mut model = Decompl::load(weights, &Vec::from_iter(0..labels), grid, pooling, &Device::flex()).unwrap();
    let backbone = inputs.get("images").map(|_| Backbone::load(weights, 5, &Device::flex()).unwrap());
    model.backbone().unwrap().clone_from(&backbone);
    let model = model.fork(device);
    let check = |got: Vec<f32>, name: &str| assert_output(&got, case, name);

    let scenes = scenes(case, grid, device);
    let mut encoded = Vec::from_iter(scenes.iter().map(|scene| model.encode(scene)));
    let (frames, slots) = (scenes.len() / items, encoded[0].slots.len());
    if let Some(mask) = inputs.get("mask").map(values) {
        for (encoded, mask) in encoded.iter_mut().zip(mask.chunks(slots)) {
            encoded.slots.iter_mut().for_each(|slot| slot.counts = mask[slot.shows.unwrap()] == 1.0);
        }
    }
    let mut batch = Batch::new(&scenes, &encoded, device);
    if let Some(backbone) = &backbone {
        let images: Tensor<4> = tensor(&inputs["images"], device);
        let map = backbone.forward(images.clone() / 127.5 - 1.0);
        check(flat(map.clone()), "feature_map");
        assert_pictures_are_normalised(backbone, images.narrow(0, 0, 1).round());
        let boxes = scenes
            .iter()
            .zip(&encoded)
            .flat_map(|(scene, encoded)| encoded.slots.iter().map(|slot| scene.corners(slot.shows.unwrap(), grid)));
        batch.looks = Looks::Features(roi_align(map, &Vec::from_iter(boxes), grid));
    } else if outputs.get("roi_features").is_some() {
        check(
            scenes.iter().flat_map(|scene| &scene.players).flat_map(|player| player.features.clone()).collect(),
            "roi_features",
        );
    }

    let output = model.forward(batch.clone());
    let over_frames = |logits: Tensor<2>| flat(logits.reshape([items as i32, frames as i32, -1]).mean_dim(1));
    check(over_frames(output.group.unwrap()), "group_logits");
    // The fixtures list people in the order of the input, and the model in that of its slots.
    let slot_of =
        |scene: usize, player| encoded[scene].slots.iter().position(|slot| slot.shows == Some(player)).unwrap();
    let people =
        || (0..items).flat_map(|item| (0..scenes[item * frames].players.len()).map(move |player| (item, player)));
    let actions = output.actions.unwrap();
    let action = |(item, player): (usize, usize)| {
        let rows = (item * frames..(item + 1) * frames)
            .map(|scene| actions.clone().narrow(0, scene * slots + slot_of(scene, player), 1));
        flat(Tensor::cat(rows.collect(), 0).mean_dim(0))
    };
    check(people().flat_map(action).collect(), "action_logits");

    let Some((side, play)) = output.side.zip(output.play) else {
        assert_eq!(output.attention.len(), usize::from(pooling == Pooling::Softmax));
        for attention in output.attention {
            let weights = flat(attention.weights);
            let of_head = |head| people().map(move |(item, player)| (item * 2 + head) * slots + slot_of(item, player));
            check((0..2).flat_map(of_head).map(|index| weights[index]).collect(), "weights");
        }
        return;
    };
    check(encoded.iter().flat_map(|scene| &scene.slots).map(|slot| slot.shows.unwrap() as f32).collect(), "order");
    check(flat(batch.geometry.clone()), "coord_input");
    check(over_frames(side), "side_logits");
    check(over_frames(play), "team_logits");
    check(flat(output.votes[0].logits.clone()), "visual_group_logits");
    check(flat(output.votes[1].logits.clone()), "coord_group_logits");
    if pooling == Pooling::Softmax {
        check(flat(output.attention[0].weights.clone().narrow(2, 0, 6)), "left_weights");
        check(flat(output.attention[0].weights.clone().narrow(2, 6, 6)), "right_weights");
        check(flat(output.attention[1].weights.clone()), "coord_weights");
    } else {
        assert!(output.attention.is_empty());
    }

    if let Some(groups) = inputs.get("group_labels") {
        let (profile, actions) = (Profile::volleyball(), sizes(&inputs["action_labels"]["values"]));
        let one_of = |classes: usize, class: usize| Vec::from_iter((0..classes).map(|other| f32::from(other == class)));
        let target = |(item, group): (usize, usize)| Target {
            group: one_of(8, group),
            side: one_of(2, group / 4),
            play: one_of(4, group % 4),
            actions: encoded[item].slots.iter().map(|slot| Some(actions[item * slots + slot.player()?])).collect(),
            ..Target::default()
        };
        let targets = Vec::from_iter(sizes(&groups["values"]).into_iter().enumerate().map(target));
        let terms =
            Preset::Decompl.config(&profile).loss(&profile).unwrap().terms(model.forward(batch), &targets, &targets);
        let terms = Tensor::cat(terms, 0);
        check(flat(Tensor::cat(vec![terms.clone(), terms.sum()], 0)), "losses");
    }
}

/// The cases' images are not whole levels, so a backbone's own handling of a picture is checked on a rounded `image`.
fn assert_pictures_are_normalised(backbone: &Backbone, image: Tensor<4>) {
    let [_, _, height, width] = image.dims();
    let levels = flat(image.clone().permute([0, 2, 3, 1])).into_iter().map(|level| level as u8).collect();
    let picture = image::RgbImage::from_vec(width as u32, height as u32, levels).unwrap().into();
    let actual = backbone.compute_maps(&[picture], Precision::Single, &Device::flex());
    assert_agree(&flat(actual), &flat(backbone.forward(image / 127.5 - 1.0)), 1e-4);
}

fn check_case(case: &Value, weights: &StateDict, device: &Device) {
    if case["name"] != "pool_only" {
        return check_decompl(case, weights, device);
    }
    let pool = TeamPool::new(Pooling::Softmax, 2, 128, 512, &Device::flex());
    let pool = weights.under("left_attention.").fill(pool).unwrap().fork(device);
    let (pooled, weights) = pool
        .forward(tensor(&case["inputs"]["players"], device), tensor(&case["inputs"]["mask"], device).equal_elem(0.0));
    assert_output(&flat(pooled), case, "left_pooled");
    assert_output(&flat(weights.unwrap()), case, "left_weights");
}

#[test]
fn decompl_matches_the_authors_code_in_every_case() {
    DECOMPL.into_iter().flat_map(cases).for_each(|(case, weights)| check_case(&case, &weights, &Device::flex()));
}

#[test]
fn decompls_head_matches_the_authors_code_through_wgpu() {
    let Some(compute) = open_gpu() else { return };
    for (case, weights) in
        DECOMPL.into_iter().flat_map(cases).filter(|(case, _)| case["inputs"].get("images").is_none())
    {
        check_case(&case, &weights, compute.device());
    }
}

#[test]
fn a_half_precision_checkpoint_with_narrow_layers_is_read_from_its_file() {
    let Some(file) = shared("models/decompl_tiny_half.pth") else { return };
    let (case, _) = cases("checkpoints").into_iter().find(|(case, _)| case["name"] == "decompl_tiny_half").unwrap();
    check_decompl(&case, &read_weights(&file).unwrap(), &Device::flex());
}

#[test]
fn the_backbones_match_torchvisions_with_its_own_weights() {
    let (cases, device) = (cases("backbones"), Device::flex());
    if !cases.is_empty() && !crate::support::is_required("weights") {
        return skip("weights");
    }
    for (case, _) in cases {
        let file = fetch_weights(case["config"]["pretrained"].as_str().unwrap(), &Progress::default()).unwrap();
        let stages = match case["name"].as_str().unwrap() {
            "vgg16" => ["features.9", "features.16", "features.23", "features"],
            _ => ["layer1", "layer2", "layer3", "layer4"],
        };
        for (stages, name) in (2..).zip(stages) {
            let backbone = Backbone::load(&read_weights(&file).unwrap(), stages, &device).unwrap();
            assert_output(&flat(backbone.forward(tensor(&case["inputs"]["input"], &device))), &case, name);
            assert!(stages < 5 || frozen_error(&backbone, [64, 96], &device) < 5e-5);
        }
    }
}

/// How far the features of the backbone as it is frozen for `device` are from those of the one that trains, as a share of their length.
fn frozen_error(backbone: &Backbone, [height, width]: [u32; 2], device: &Device) -> f32 {
    let pixel = |seed: u32| move |x: u32, y: u32| [x * seed + y, x * y, 3 * y + seed].map(|value| value as u8).into();
    let pictures = [5, 11].map(|seed| Picture::from(image::RgbImage::from_fn(width, height, pixel(seed))));
    let exact = flat(backbone.compute_maps(&pictures, Precision::Single, &Device::flex()));
    let frozen = flat(backbone.freeze_for(device, Precision::Mixed).compute_maps(&pictures));
    assert_eq!(frozen.len(), exact.len());
    let squares = |values: &mut dyn Iterator<Item = f32>| values.map(|value| value * value).sum::<f32>();
    (squares(&mut frozen.iter().zip(&exact).map(|(a, b)| a - b)) / squares(&mut exact.iter().copied())).sqrt()
}

fn narrow_backbones() -> [Backbone; 3] {
    let resnet = |bottleneck| BackboneConfig::Resnet { width: 16, blocks: vec![1, 2], bottleneck };
    [BackboneConfig::Vgg(vec![vec![16, 16], vec![24, 32]]), resnet(false), resnet(true)].map(|config| {
        // A pass of training leaves the batch norms with statistics to fold.
        let backbone = config.init(&Device::flex()).train();
        backbone.forward(Tensor::random([2, 3, 32, 32], Distribution::Uniform(-2.0, 2.0), &Device::flex().autodiff()));
        backbone.valid()
    })
}

#[test]
fn a_frozen_backbone_sees_the_same_in_pictures_of_any_size() {
    for (backbone, size) in
        narrow_backbones().iter().flat_map(|backbone| [[32, 32], [45, 83], [70, 33]].map(|size| (backbone, size)))
    {
        let error = frozen_error(backbone, size, &Device::flex());
        assert!(error < 2e-5, "{error} at {size:?}");
    }
}

#[test]
fn a_frozen_backbone_sees_nearly_the_same_through_wgpu() {
    let Some(compute) = open_gpu() else { return };
    for backbone in narrow_backbones() {
        let error = frozen_error(&backbone, [45, 83], compute.device());
        assert!(error < 5e-3, "{error}");
    }
}

#[test]
fn roi_align_and_its_resize_match_torchvisions() {
    let device = Device::flex();
    for (case, _) in cases("ps_roi_align") {
        let (inputs, map) = (&case["inputs"], tensor::<4>(&case["inputs"]["map"], &device));
        let [_, _, height, width] = map.dims();
        if let Some(size) = case["config"].get("size").map(sizes) {
            let matrix = |from, to| {
                Tensor::<4>::from_data(TensorData::new(resize_weights(from, to).concat(), [1, 1, to, from]), &device)
            };
            assert_output(
                &flat(matrix(height, size[0]).matmul(map).matmul(matrix(width, size[1]).swap_dims(2, 3))),
                &case,
                "resized",
            );
        } else {
            let boxes = values(&inputs["boxes"]);
            let pool =
                |(&corners, image)| flat(roi_align(map.clone().narrow(0, image, 1), &[corners], [height, width]));
            assert_output(
                &Vec::from_iter(boxes.as_chunks().0.iter().zip(sizes(&inputs["box_image"]["values"])).flat_map(pool)),
                &case,
                "pooled",
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// Boxes may leave the map, have no area, or be inside out.
    #[test]
    fn roi_aligns_gradient_is_the_numerical_one(boxes in prop::array::uniform4(prop::array::uniform4(-4_i8..24))) {
        const STEP: f32 = 0.05;
        let mut boxes: [Corners; 4] = boxes.map(|corners| corners.map(|corner| f32::from(corner) * 0.45));
        boxes[0] = [boxes[0][0], boxes[0][1], boxes[0][0], boxes[0][1]];
        let (device, shape) = (Device::flex(), [2, 16, 3, 4]);
        let start = Vec::from_iter((0..384).map(|index| (index as f32 * 0.7).sin()));
        let map = |values: &[f32], device: &Device| Tensor::<4>::from_data(TensorData::new(values.to_vec(), shape), device);
        let loss = |map: Tensor<4>| roi_align(map, &boxes, [6, 9]).square().sum();

        let tracked = map(&start, &device.clone().autodiff()).require_grad();
        let gradient = flat(tracked.grad(&loss(tracked.clone()).backward()).unwrap());
        for (index, gradient) in gradient.into_iter().enumerate() {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = start.clone();
                moved[index] += step;
                flat(loss(map(&moved, &device)))[0]
            });
            prop_assert!((gradient - (above - below) / (2.0 * STEP)).abs() < 1e-3, "cell {index}");
        }
    }
}

#[test]
fn padding_changes_nothing_in_any_pool() {
    let device = Device::flex();
    let players = Tensor::<3>::random([2, 5, 8], Distribution::Uniform(-1.0, 1.0), &device);
    let padding = |counts: [usize; 2], slots: usize| {
        Tensor::from_data(
            TensorData::new(
                counts.iter().flat_map(|&count| (0..slots).map(move |slot| slot >= count)).collect(),
                [2, slots],
            ),
            &device,
        )
    };
    for pooling in [Pooling::Softmax, Pooling::Max, Pooling::Mean] {
        let pool = TeamPool::new(pooling, 3, 8, 4, &device);
        let (padded, _) = pool.forward(players.clone(), padding([3, 0], 5));
        let (bare, _) = pool.forward(players.clone().narrow(1, 0, 3), padding([3, 0], 3));
        crate::support::assert_agree(&flat(padded.clone()), &flat(bare), 1e-6);
        let real = players.clone().narrow(0, 0, 1).narrow(1, 0, 3);
        let plain = match pooling {
            Pooling::Max => real.max_dim(1),
            Pooling::Mean => real.mean_dim(1),
            _ => continue,
        };
        crate::support::assert_agree(&flat(padded), &[flat(plain), vec![0.0; 8]].concat(), 1e-6);
    }
}

#[test]
fn the_head_has_as_many_parameters_as_the_authors() {
    let Some(path) = shared("models/state_dict_keys.json") else { return };
    let keys: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let learnt = keys["models"]["decompl_volleyball"]["keys"].as_array().unwrap().iter().filter(|key| {
        !["backbone.", "fc_emb.", "running_", "num_batches"]
            .iter()
            .any(|part| key["name"].as_str().unwrap().contains(part))
    });
    let theirs: usize = learnt.map(|key| sizes(&key["shape"]).iter().product::<usize>()).sum();
    let report = Sandbox::empty().ok("cost");
    assert!(report.contains(&format!(" {}\n", sideout::words::number(theirs))), "{report}");
}
