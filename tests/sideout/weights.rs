//! Downloading a backbone's weights from a mock of Hugging Face, and refusing those of other networks.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use burn::tensor::{Device, TensorData};
use sha2::{Digest, Sha256};
use sideout::dataset::demo::DemoFrames;
use sideout::model::{Backbone, BackboneConfig, Part, StateDict};
use sideout::progress::{Cancelled, Progress};

use crate::support::{Outcome, Sandbox, TINY, contents};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// How the mock sends a body.
#[derive(Clone, Copy, PartialEq)]
enum Transfer {
    Complete,
    /// No response has more than a third of the file.
    Interrupted,
    /// It never sends more than the first third of the file.
    Truncated,
    /// It sends the headers and then nothing.
    Stalled,
}

/// Like the Hub, it answers with the file's metadata and a redirect to its storage.
struct MockHub {
    endpoint: String,
    state: Arc<Mutex<(Vec<u8>, Transfer)>>,
    /// Each request's lines, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockHub {
    fn start(body: &[u8], transfer: Transfer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let hub = Self { endpoint, state: Arc::new(Mutex::new((body.into(), transfer))), requests: Arc::default() };
        let server = Self { endpoint: hub.endpoint.clone(), state: hub.state.clone(), requests: hub.requests.clone() };
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = server.respond(stream)));
        hub
    }

    fn respond(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let request = Vec::from_iter(lines).join("\n").to_lowercase();
        self.requests.lock().unwrap().push(request.clone());
        let (body, transfer) = self.state.lock().unwrap().clone();
        if request.contains("/resolve/main/model.safetensors") {
            let metadata = format!(
                "X-Repo-Commit: {COMMIT}\r\nX-Linked-Etag: \"{}\"\r\nX-Linked-Size: {}",
                hex::encode(Sha256::digest(&body)),
                body.len()
            );
            return write!(
                stream,
                "HTTP/1.1 302 Found\r\nLocation: {}/storage\r\n{metadata}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
                self.endpoint
            );
        }
        let start =
            request.split_once("range: bytes=").map(|(_, range)| range.split('-').next().unwrap().parse().unwrap());
        let status = if start.is_some() { "206 Partial Content" } else { "200 OK" };
        let start = start.unwrap_or(0);
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len() - start)?;
        let end = match transfer {
            _ if request.starts_with("head") => start,
            Transfer::Complete => body.len(),
            Transfer::Interrupted => body.len().min(start + body.len() / 3),
            Transfer::Truncated => body.len() / 3,
            Transfer::Stalled => return std::io::copy(&mut stream, &mut std::io::sink()).map(drop),
        };
        stream.write_all(&body[start..end])
    }

    fn configure(&self, command: &mut std::process::Command) {
        command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", &self.endpoint).env("HF_TOKEN", "mock-token");
        command.env("NO_PROXY", "*").env("no_proxy", "*");
    }

    fn fill_features(&self, sandbox: &Sandbox) -> Outcome {
        let mut command = sandbox.command(&format_fill_command());
        self.configure(&mut command);
        Outcome::of(command)
    }
}

fn format_fill_command() -> String {
    format!("features data {TINY} --set backbone.weights=someone/small")
}

/// A small match, and the file of a small backbone.
fn build_sandbox() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::OnDemand);
    sandbox.ok(&format!("train data {TINY} --epochs 1 -o run"));
    let weights = std::fs::read(sandbox.path("run/backbone.safetensors")).unwrap();
    (sandbox, weights)
}

#[test]
fn weights_go_into_the_shared_cache_and_then_serve_offline() {
    let (sandbox, weights) = build_sandbox();
    sandbox.fails(&format_fill_command(), "someone/small/resolve/main/model.safetensors");
    sandbox.fails(&format_fill_command(), "HF_HUB_OFFLINE is set");
    sandbox.fails(
        &format!("features data {TINY} --set backbone.weights=data/typo"),
        "there is no file or folder data/typo",
    );

    let hub = MockHub::start(&weights, Transfer::Interrupted);
    let outcome = hub.fill_features(&sandbox);
    assert_eq!(outcome.code, 0, "{}", outcome.err);
    assert!(hub.requests.lock().unwrap()[0].contains("authorization: bearer mock-token"));
    let repository = "huggingface/hub/models--someone--small";
    assert_eq!(sandbox.read(&format!("{repository}/refs/main")), COMMIT);
    assert!(
        std::fs::read(sandbox.path(format!("{repository}/snapshots/{COMMIT}/model.safetensors"))).unwrap() == weights
    );
    assert_eq!(contents(&sandbox.path(format!("{repository}/blobs"))).len(), 1);
    assert!(sandbox.ok(&format_fill_command()).contains("6 clips, of which 6 were"));
}

#[test]
fn a_later_command_resumes_a_download_that_failed() {
    let (sandbox, weights) = build_sandbox();
    let hub = MockHub::start(&weights, Transfer::Truncated);
    let outcome = hub.fill_features(&sandbox);
    assert!(outcome.code == 1 && outcome.err.contains("the transfer stopped after"), "{}", outcome.err);

    hub.state.lock().unwrap().1 = Transfer::Complete;
    hub.requests.lock().unwrap().clear();
    assert_eq!(hub.fill_features(&sandbox).code, 0);
    let range = format!("range: bytes={}-", weights.len() / 3);
    assert!(hub.requests.lock().unwrap().iter().any(|request| request.contains(&range)));
}

#[test]
fn a_response_that_is_no_safetensors_file_is_not_cached() {
    let (sandbox, weights) = build_sandbox();
    let hub = MockHub::start(b"", Transfer::Complete);
    for body in [&b"<html>Sign in to this network</html>"[..], &weights[..weights.len() / 2], b""] {
        hub.state.lock().unwrap().0 = body.into();
        let outcome = hub.fill_features(&sandbox);
        assert!(outcome.code == 1 && outcome.err.contains("is not a safetensors file"), "{}", outcome.err);
        assert!(contents(&sandbox.path("huggingface/hub/models--someone--small")).is_empty());
    }
    hub.state.lock().unwrap().0 = weights;
    assert_eq!(hub.fill_features(&sandbox).code, 0);
}

/// The download reads its endpoint from the environment, so this test runs itself again in a child process.
#[test]
fn cancelling_ends_a_download_whose_server_has_stalled() {
    const CHILD_VARIABLE: &str = "SIDEOUT_TESTS_STALLED_DOWNLOAD";
    if std::env::var_os(CHILD_VARIABLE).is_none() {
        let sandbox = Sandbox::empty();
        let mut command = sandbox.within(std::process::Command::new(std::env::current_exe().unwrap()));
        command.args(["--exact", std::thread::current().name().unwrap()]).env(CHILD_VARIABLE, "1");
        command.env("HF_HUB_DOWNLOAD_TIMEOUT", "600");
        MockHub::start(&[0; 5 << 20], Transfer::Stalled).configure(&mut command);
        let outcome = Outcome::of(command);
        return assert!(outcome.out.contains("1 passed"), "{}", outcome.out);
    }
    let progress = Progress::default();
    std::thread::scope(|scope| {
        let download = scope.spawn(|| sideout::train::fetch_weights("someone/small", &progress));
        while progress.fraction().is_none() && !download.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let cancelled_at = Instant::now();
        progress.cancel();
        assert!(download.join().unwrap().unwrap_err().is::<Cancelled>());
        assert!(cancelled_at.elapsed() < Duration::from_secs(60), "it waited for the server's timeout");
    });
}

#[test]
fn weights_with_tensors_left_over_are_refused_by_name() {
    let zeros =
        |(name, shape): (String, Vec<usize>)| (name, TensorData::new(vec![0.0_f32; shape.iter().product()], shape));
    let load =
        |tensors: Vec<_>| Backbone::load(&StateDict::from_iter(tensors.into_iter().map(zeros)), 2, &Device::flex());

    let list_vgg_tensors = |indices: &[usize]| {
        let list_layer = |index: &usize| {
            let input_count = if *index == 0 { 3 } else { 16 };
            [
                (format!("features.{index}.weight"), vec![16, input_count, 3, 3]),
                (format!("features.{index}.bias"), vec![16]),
            ]
        };
        Vec::from_iter(indices.iter().flat_map(list_layer).chain([("classifier.0.bias".into(), vec![10])]))
    };
    assert!(load(list_vgg_tensors(&[0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28])).is_ok());
    let vgg19 = load(list_vgg_tensors(&[0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34]));
    assert!(vgg19.unwrap_err().to_string().contains("VGG16 does not have: features.16.bias"));

    let resnet = BackboneConfig::Resnet { width: 16, blocks: vec![1, 1], bottleneck: false }.init(&Device::flex());
    let mut tensors = Vec::from_iter(
        Part::all(&resnet).into_iter().filter(|part| !part.shape.is_empty()).map(|part| (part.path, part.shape)),
    );
    tensors.extend([("bn1.num_batches_tracked".into(), vec![1]), ("fc.bias".into(), vec![10])]);
    assert!(load(tensors.clone()).is_ok());
    // It is in a stage that is not even used.
    tensors.push(("layer2.0.se.fc1.weight".into(), vec![2, 32, 1, 1]));
    assert!(load(tensors).unwrap_err().to_string().contains("does not have: layer2.0.se.fc1.weight"));
}
