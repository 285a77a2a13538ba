//! Fetches pretrained weights from Hugging Face into the cache that its Python library also uses.
//!
//! `hf-hub` resolves the endpoint, the token, the proxy and the cache, and retries requests. Its own download neither
//! resumes nor checks what it stores, so the file is streamed here, and `hf-hub` then links it into the cache.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::StreamExt;
use hf_hub::{HFClient, HFRepository, RepoTypeModel};
use sha2::{Digest, Sha256};
use tokio::time::{sleep, timeout};

use super::{MAX_BYTES, read_weights};
use crate::progress::Progress;

const FILE_NAME: &str = "model.safetensors";
/// How often a download checks whether it was cancelled, or whether another process has released its lock.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// A download fails after this many consecutive interruptions that added no bytes.
const MAX_FAILED_ATTEMPTS: usize = 3;
const BYTES_PER_PROGRESS_STEP: u64 = 1 << 20;

/// Splits `owner/name`, if both parts are safe in a URL and in a file name.
pub fn parse_repository(repository: &str) -> Option<(&str, &str)> {
    let is_valid = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
    };
    repository.split_once('/').filter(|(owner, name)| is_valid(owner) && is_valid(name))
}

/// Returns the path of a repository's weights, which are downloaded unless the cache has them.
pub fn fetch_weights(repository: &str, progress: &Progress) -> Result<PathBuf> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let download = Download::new(repository, progress)?;
        let mut fetch = pin!(download.fetch());
        loop {
            let result = timeout(POLL_INTERVAL, &mut fetch).await;
            progress.check()?;
            if let Ok(result) = result {
                return result.with_context(|| download.describe_failure());
            }
        }
    });
    // Dropping the runtime would wait for a DNS lookup that hangs.
    runtime.shutdown_background();
    result
}

struct Download<'a> {
    repository_id: &'a str,
    client: HFClient,
    repository: HFRepository<RepoTypeModel>,
    /// The repository's directory within the cache, and within its `.locks`.
    directory_name: String,
    timeout: Duration,
    progress: &'a Progress,
}

impl<'a> Download<'a> {
    fn new(repository_id: &'a str, progress: &'a Progress) -> Result<Self> {
        let (owner, name) = parse_repository(repository_id)
            .with_context(|| format!("{repository_id} is not the name of a repository; expected owner/name"))?;
        let client = build_client().context("could not configure the Hugging Face client; check HF_ENDPOINT")?;
        let timeout_seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|value| value.parse().ok());
        Ok(Self {
            repository_id,
            repository: client.model(owner, name),
            client,
            directory_name: format!("models--{owner}--{name}"),
            timeout: timeout_seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
            progress,
        })
    }

    fn describe_failure(&self) -> String {
        let url = format!("{}/{}/resolve/main/{FILE_NAME}", self.client.endpoint(), self.repository_id);
        format!("could not download {url} (or fetch it by other means, and set backbone.weights to its path)")
    }

    async fn find_cached(&self) -> Option<PathBuf> {
        self.repository.download_file().filename(FILE_NAME).local_files_only(true).send().await.ok()
    }

    async fn fetch(&self) -> Result<PathBuf> {
        if let Some(path) = self.find_cached().await {
            return Ok(path);
        }
        ensure!(!is_offline(), "HF_HUB_OFFLINE is set, and {} does not have it", self.client.cache_dir().display());
        self.progress.begin(format!("Downloading {}", self.repository_id), 0);
        let _lock = self.lock_repository().await?;
        if let Some(path) = self.find_cached().await {
            return Ok(path);
        }

        let blob_directory = self.client.cache_dir().join(&self.directory_name).join("blobs");
        let partial_path = blob_directory.join("sideout.incomplete.safetensors");
        let mut partial_file = open_without_truncating(&partial_path)?;
        self.complete_file(&mut partial_file).await?;
        // The Hub names a large file's blob by its SHA-256.
        let blob_path = blob_directory.join(compute_sha256(partial_file).await?);
        discard_unless_weights(&partial_path)?;
        fs::rename(&partial_path, &blob_path)?;

        // If the checksum is not the one that the Hub expects, this downloads the file again.
        let path = self.repository.download_file().filename(FILE_NAME).send().await?;
        if path.is_symlink() && fs::canonicalize(&path)? != fs::canonicalize(&blob_path)? {
            fs::remove_file(&blob_path)?;
        }
        discard_unless_weights(&path)?;
        Ok(path)
    }

    /// Waits until no other Sideout process is downloading this repository.
    async fn lock_repository(&self) -> Result<File> {
        let path = self.client.cache_dir().join(".locks").join(&self.directory_name).join("sideout.lock");
        let file = open_without_truncating(&path)?;
        // Where the file system has no locks, the checksum still rejects interleaved downloads.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            sleep(POLL_INTERVAL).await;
        }
        Ok(file)
    }

    /// Appends the rest of the weights to `file`, resuming after each interruption.
    async fn complete_file(&self, file: &mut File) -> Result<()> {
        let mut failed_attempts = 0;
        let mut longest_length = file.metadata()?.len();
        while let Some(interruption) = self.append_remainder(file).await? {
            let length = file.metadata()?.len();
            failed_attempts = if length > longest_length { 0 } else { failed_attempts + 1 };
            longest_length = longest_length.max(length);
            if failed_attempts == MAX_FAILED_ATTEMPTS {
                bail!("the transfer stopped after {length} bytes: {interruption}");
            }
        }
        Ok(())
    }

    /// Returns the cause if the transfer was interrupted, and an error if it could not start.
    async fn append_remainder(&self, file: &mut File) -> Result<Option<String>> {
        let timeout_message = format!("the server sent nothing for {} s", self.timeout.as_secs());
        let request = async |range| {
            let response = self.repository.download_file_stream().filename(FILE_NAME).maybe_range(range).send();
            anyhow::Ok(timeout(self.timeout, response).await.context(timeout_message.clone())??)
        };
        let (total_length, mut stream) = request(None).await?;
        let total_length = total_length.unwrap_or(0);
        let mut length = file.metadata()?.len();
        let mut is_resumed = false;
        if (1..total_length).contains(&length) {
            let (remaining_length, remainder) = request(Some(length..total_length)).await?;
            // A server may ignore the range, and send the whole file.
            is_resumed = remaining_length == Some(total_length - length);
            if is_resumed {
                stream = remainder;
            }
        }
        if !is_resumed {
            file.set_len(0)?;
            length = 0;
        }
        file.seek(std::io::SeekFrom::End(0))?;

        let step_count = total_length.saturating_sub(length) / BYTES_PER_PROGRESS_STEP;
        self.progress.begin(format!("Downloading {}", self.repository_id), step_count as usize);
        loop {
            let chunk = match timeout(self.timeout, stream.next()).await {
                Ok(Some(Ok(chunk))) => chunk,
                Ok(None) => return Ok(None),
                Ok(Some(Err(error))) => return Ok(Some(error.to_string())),
                Err(_) => return Ok(Some(timeout_message)),
            };
            let new_length = length + chunk.len() as u64;
            ensure!(new_length.max(total_length) <= MAX_BYTES, "the file exceeds the limit of {MAX_BYTES} bytes");
            file.write_all(&chunk)?;
            for _ in length / BYTES_PER_PROGRESS_STEP..new_length / BYTES_PER_PROGRESS_STEP {
                self.progress.advance()?;
            }
            length = new_length;
        }
    }
}

fn build_client() -> Result<HFClient> {
    let mut builder = HFClient::builder();
    let is_unset = |name: &str| std::env::var_os(name).is_none();
    // Without these variables, as on Windows, `hf-hub` takes /tmp for the home directory.
    if let Some(home) = std::env::home_dir().filter(|_| ["HF_HOME", "XDG_CACHE_HOME", "HOME"].into_iter().all(is_unset))
    {
        let directory = home.join(".cache/huggingface");
        if ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"].into_iter().all(is_unset) {
            builder = builder.cache_dir(directory.join("hub"));
        }
        if ["HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"].into_iter().all(is_unset)
            && let Ok(token) = fs::read_to_string(directory.join("token"))
        {
            builder = builder.token(token.trim());
        }
    }
    Ok(builder.build()?)
}

fn is_offline() -> bool {
    std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

/// Windows cannot truncate a file later that was opened in append mode.
fn open_without_truncating(path: &Path) -> Result<File> {
    let open = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        File::options().create(true).truncate(false).read(true).write(true).open(path)
    };
    open().with_context(|| format!("could not write {}", path.display()))
}

/// Yields between blocks, so that it can be cancelled.
async fn compute_sha256(mut file: File) -> Result<String> {
    let mut hash = Sha256::new();
    let mut block = vec![0; BYTES_PER_PROGRESS_STEP as usize];
    file.rewind()?;
    while let length @ 1.. = file.read(&mut block)? {
        hash.update(&block[..length]);
        tokio::task::yield_now().await;
    }
    Ok(hex::encode(hash.finalize()))
}

/// Deletes a file that is not in the safetensors format, such as a captive portal's login page, with its blob.
fn discard_unless_weights(path: &Path) -> Result<()> {
    if read_weights(path).is_ok() {
        return Ok(());
    }
    fs::remove_file(fs::canonicalize(path)?)?;
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    bail!("the server's response is not a safetensors file")
}
