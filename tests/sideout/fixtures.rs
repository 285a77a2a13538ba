//! Reading the recorded outputs of the authors' PyTorch code.

use burn::tensor::{Device, Tensor, TensorData};
use serde_json::Value;
use sideout::model::StateDict;

use crate::support::shared;

/// A file's cases, each with the weights that it needs; none, and the test is skipped, without the file.
pub fn cases(file: &str) -> Vec<(Value, StateDict)> {
    let Some(path) = shared(&format!("models/{file}.json")) else { return Vec::new() };
    let fixture: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let with_weights = |case: &Value| {
        let weights = list(&case["weights"]).iter().flat_map(|set| list(&fixture["weights"][set.as_str().unwrap()]));
        (case.clone(), weights.map(|weight| (weight["name"].as_str().unwrap().into(), data(weight))).collect())
    };
    list(&fixture["cases"]).iter().map(with_weights).collect()
}

fn list(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

pub fn numbers(values: &Value) -> Vec<f32> {
    list(values).iter().map(|number| number.as_f64().unwrap() as f32).collect()
}

pub fn sizes(values: &Value) -> Vec<usize> {
    numbers(values).into_iter().map(|size| size as usize).collect()
}

/// A tensor's values, which are listed or follow from a formula on its name.
pub fn values(tensor: &Value) -> Vec<f32> {
    let Some(name) = tensor["name"].as_str() else { return numbers(&tensor["values"]) };
    let hash = name
        .bytes()
        .fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    let [offset, scale] = ["offset", "scale"].map(|field| tensor[field].as_f64().unwrap());
    let value = |index: usize| {
        let mut z = hash.wrapping_add(index as u64).wrapping_add(0x9E37_79B9_7F4A_7C15);
        z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (offset + scale * (((z ^ (z >> 31)) >> 40) as f64 / f64::from(1 << 23) - 1.0)) as f32
    };
    (0..sizes(&tensor["shape"]).iter().product()).map(value).collect()
}

fn data(tensor: &Value) -> TensorData {
    TensorData::new(values(tensor), sizes(&tensor["shape"]))
}

/// Its last `D - 1` axes are kept, and those before them become one.
pub fn tensor<const D: usize>(tensor: &Value, device: &Device) -> Tensor<D> {
    let shape = sizes(&tensor["shape"]);
    let (outer, inner) = shape.split_at(shape.len() + 1 - D);
    Tensor::from_data(TensorData::new(values(tensor), [&[outer.iter().product()], inner].concat()), device)
}

pub fn flat<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

/// Holds `got` against a case's output, which is all of its values or a summary of them.
#[track_caller]
pub fn assert_output(got: &[f32], case: &Value, name: &str) {
    let want = &case["outputs"][name];
    assert_eq!(got.len(), sizes(&want["shape"]).iter().product::<usize>(), "{} {name}", case["name"]);
    let (got, want) = if want.get("values").is_some() {
        (got.to_vec(), values(want))
    } else {
        let mean = got.iter().map(|&value| f64::from(value)).sum::<f64>() / got.len() as f64;
        let variance = got.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum::<f64>() / got.len() as f64;
        let picked = (0..8).chain(sizes(&want["at"])).map(|index| got[index]);
        let moments = ["mean", "std"].map(|field| want[field].as_f64().unwrap() as f32);
        (
            picked.chain([mean as f32, variance.sqrt() as f32]).collect(),
            [numbers(&want["first"]), numbers(&want["at_values"]), moments.into()].concat(),
        )
    };
    for (got, want) in got.iter().zip(&want) {
        assert!((got - want).abs() <= 1e-4 * (1.0 + want.abs()), "{} {name}: {got} for {want}", case["name"]);
    }
}
