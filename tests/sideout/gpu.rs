//! Training on a GPU against the CPU, the self-test, and the choice of a device.

use std::collections::BTreeSet;
use std::fs;

use sideout::dataset::demo::DemoFrames;
use sideout::model::Precision;
use sideout::train::{Compute, DeviceChoice, Preset, Workload, read_weights};
use strum::VariantArray;

use crate::support::{Sandbox, TINY, assert_agree, build_gpu_prober, open_gpu};

/// A demo match whose home has the result of the GPU's trial, so that no command repeats it.
fn build_sandbox_with_gpu(clip_count: u32, frames: DemoFrames) -> Option<Sandbox> {
    open_gpu()?;
    let sandbox = Sandbox::demo(3, clip_count, frames);
    let records = fs::read(build_gpu_prober(Precision::Mixed).cache_directory.join("adapters.json")).unwrap();
    sandbox.write("home/cache/adapters.json", records);
    Some(sandbox)
}

#[test]
fn every_preset_trains_as_on_the_cpu_and_memory_stays_flat() {
    let Some(sandbox) = build_sandbox_with_gpu(1, DemoFrames::None) else { return };
    let report = sandbox.json("selftest --device gpu --json");
    assert_eq!(report["precision"], "mixed");
    let checks = report["checks"].as_array().unwrap();
    for check in checks {
        assert!(check["value"].as_f64().unwrap() <= check["limit"].as_f64().unwrap(), "{check}");
    }
    let list_subjects = |quantity: &str| -> BTreeSet<_> {
        let checks = checks.iter().filter(|check| check["quantity"] == quantity);
        checks.map(|check| check["subject"].as_str().unwrap().to_owned()).collect()
    };
    for quantity in ["gradients", "weights", "predictions"] {
        assert_eq!(list_subjects(quantity), Preset::VARIANTS.iter().map(Preset::to_string).collect());
    }
    assert!(
        list_subjects("running_statistics").is_superset(&["decompl", "b1", "b3", "b6", "b8"].map(String::from).into())
    );
    assert_eq!(list_subjects("memory_growth_mb"), ["200 steps".into()].into());
    assert_eq!(report["throughput"].as_array().unwrap().len(), 4);
    assert!(fs::read_dir(sandbox.path("home/cache/kernels")).unwrap().next().is_some());
}

#[test]
fn the_trial_passes_in_single_precision() {
    if open_gpu().is_some() {
        let compute =
            build_gpu_prober(Precision::Single).compute(DeviceChoice::Gpu, &[Workload::Backbone], &Default::default());
        let Compute { precision, warning, .. } = compute.unwrap();
        assert_eq!((precision, warning), (Precision::Single, None));
    }
}

#[test]
fn the_train_command_gives_the_cpus_run_on_a_gpu() {
    let Some(sandbox) = build_sandbox_with_gpu(8, DemoFrames::OnDemand) else { return };
    let tiny = TINY.replace(" --device cpu", "");
    let recipes = [
        // Boxes, over several epochs, each with a validation.
        ("--model decompl-coords --set mirror=true --set batch_size=4 --epochs 10".into(), 1e-3),
        // The feature cache, and features that stay on the GPU.
        (format!("{tiny} --epochs 3"), 1e-2),
        // Frames, and a backbone in mixed precision. The large weight makes steps overflow and be repeated.
        (
            format!(
                "{tiny} --set backbone.frozen=false --set learning_rate=0.0001 --set action_weight=100000 --epochs 2"
            ),
            2e-2,
        ),
    ];
    for (index, (recipe, tolerance)) in recipes.iter().enumerate() {
        let [on_gpu, on_cpu] = ["gpu", "cpu"].map(|device| {
            let run = format!("{device}-{index}");
            sandbox.ok("cache --clear");
            let output = sandbox.ok(&format!("train data {recipe} --device {device} -o {run}"));
            assert_eq!(output.contains("(CPU)"), device == "cpu", "{output}");
            let epochs = sandbox.json_file(&format!("{run}/history.json"))["epochs"].as_array().unwrap().clone();
            let losses = epochs.into_iter().map(|epoch| epoch["loss"].as_f64().unwrap().ln() as f32);
            Vec::from_iter(losses.chain(sandbox.probabilities(&format!("{run}/predictions.csv"))))
        });
        assert_agree(&on_gpu, &on_cpu, *tolerance);
        assert!(!sandbox.run(&format!("eval data gpu-{index}")).err.contains("train it again"));
    }
    assert!(read_weights(&sandbox.path("gpu-2/backbone.safetensors")).is_ok());
}

#[test]
fn a_run_that_the_first_release_trained_on_a_gpu_opens_with_a_warning() {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    let sandbox = Sandbox::copy_of(&data.join("run-v1-clips"));
    for (path, bytes) in crate::support::contents(&data.join("run-v1")) {
        sandbox.write(std::path::Path::new("run").join(path), bytes);
    }
    let on_cpu = sandbox.run("eval data run");
    sandbox.write("run/run.json", sandbox.read("run/run.json").replace(r#""CPU""#, r#""GeForce RTX 3060""#));
    let on_gpu = sandbox.run("eval data run");
    assert_eq!([on_cpu.code, on_gpu.code], [0, 0]);
    assert_eq!(on_cpu.out, on_gpu.out);
    assert!(!on_cpu.err.contains("train it again"));
    assert!(on_gpu.err.contains("run was trained on GeForce RTX 3060") && on_gpu.err.contains("train it again"));
}

#[test]
fn without_a_gpu_the_selftest_times_the_cpu() {
    let output = Sandbox::empty().ok("selftest --device cpu");
    assert!(output.contains("resnet101") && output.contains("TFLOP/s") && output.contains("only the CPU was timed"));
}

/// A shell script stands in for the child process that talks to the driver.
#[cfg(unix)]
mod with_a_mock_driver {
    use std::os::unix::fs::PermissionsExt;

    use sideout::progress::Progress;
    use sideout::train::{ModelKind, Prober};

    use super::*;

    const CRASH: &str = "kill -KILL $$";
    const MISMATCH: &str =
        r#"echo '{"Checks":[{"subject":"b6","quantity":"gradients","value":0.9,"limit":0.01,"passed":false}]}'"#;

    /// Each of the child's tasks is logged, and then runs `script`.
    fn build_prober(sandbox: &Sandbox, kind: &str, script: &str) -> Prober {
        let adapter = format!(r#"{{"name":"Mock {kind}","driver":"0.1","kind":"{kind}"}}"#);
        let listing = format!("printf '\\377\\n'; echo '{adapter}'");
        sandbox.write(
            kind,
            format!("#!/bin/sh\nif [ -z \"$2\" ]; then {listing}; else echo \"$3\" >> \"$0.log\"; {script}; fi\n"),
        );
        fs::set_permissions(sandbox.path(kind), fs::Permissions::from_mode(0o755)).unwrap();
        Prober {
            program: sandbox.path(kind),
            cache_directory: sandbox.path("cache"),
            gpus: 1,
            precision: Precision::Mixed,
        }
    }

    #[test]
    fn a_gpu_that_crashes_or_miscomputes_is_tried_once_and_the_cpu_is_used() {
        for (script, cause) in [(CRASH, "SIGKILL"), (MISMATCH, "b6, gradients: 9.0e-1; expected at most 1.0e-2")] {
            let sandbox = Sandbox::empty();
            let prober = build_prober(&sandbox, "Discrete", script);
            for _ in 0..2 {
                let compute = prober.compute(DeviceChoice::Auto, &[Workload::Backbone], &Progress::default()).unwrap();
                assert!(!compute.is_gpu());
                let warning = compute.warning.unwrap();
                assert!(warning.starts_with("Mock Discrete failed a trial") && warning.contains(cause), "{warning}");
            }
            // Once in each precision.
            assert_eq!(sandbox.read("Discrete.log").lines().count(), 2);
            let report = prober.run_selftest(DeviceChoice::Auto, &Progress::default()).unwrap();
            assert!(!report.passed && report.describe_first_failure().unwrap().contains(cause));
        }
    }

    #[test]
    fn a_gpu_that_miscomputes_only_in_f16_is_used_in_single_precision() {
        if open_gpu().is_none() {
            return;
        }
        let sandbox = Sandbox::empty();
        let prober = build_prober(&sandbox, "Discrete", &format!(r#"case "$3" in *mixed*) {MISMATCH};; esac"#));
        let compute = prober.compute(DeviceChoice::Gpu, &[Workload::Backbone], &Progress::default()).unwrap();
        assert!(compute.is_gpu() && compute.precision == Precision::Single);
        assert!(compute.warning.unwrap().ends_with("using single precision"));
    }

    #[test]
    fn auto_does_not_try_a_software_adapter() {
        let sandbox = Sandbox::empty();
        let prober = build_prober(&sandbox, "Software", CRASH);
        let compute = prober.compute(DeviceChoice::Auto, &[Workload::Backbone], &Progress::default()).unwrap();
        assert!(!compute.is_gpu() && compute.warning.is_none() && !sandbox.path("Software.log").exists());
    }

    #[test]
    fn auto_times_a_workload_once_and_uses_the_faster_device() {
        if open_gpu().is_none() {
            return;
        }
        let sandbox = Sandbox::empty();
        let script = r#"case "$3" in
            *backbone*) echo '{"workload":"backbone","gpu_seconds":1,"cpu_seconds":50}';;
            *b8*) echo '{"workload":{"head":"b8"},"gpu_seconds":2,"cpu_seconds":1}';;
        esac"#;
        let prober = build_prober(&sandbox, "Discrete", script);
        let head = Workload::Head(ModelKind::B8);
        for _ in 0..2 {
            let compute =
                prober.compute(DeviceChoice::Auto, &[Workload::Backbone, head], &Progress::default()).unwrap();
            assert!(compute.select_for(Workload::Backbone).is_gpu() && !compute.select_for(head).is_gpu());
            assert!(!prober.compute(DeviceChoice::Auto, &[head], &Progress::default()).unwrap().is_gpu());
        }
        assert_eq!(sandbox.read("Discrete.log").lines().count(), 3);
        assert!(prober.compute(DeviceChoice::Gpu, &[head], &Progress::default()).unwrap().select_for(head).is_gpu());
    }
}
