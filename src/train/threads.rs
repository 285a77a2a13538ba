//! Running several networks at once. Each has threads of its own, its share of the cores: burn's CPU
//! backend uses rayon within a step, and one network must never be run inside another's wait.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use anyhow::Result;

/// Does `work` on each input at once.
pub fn on_threads<I: Send, T: Send>(
    name: &'static str,
    inputs: Vec<I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if inputs.len() == 1 && rayon::current_thread_index().is_some() {
        return inputs.into_iter().map(work).collect();
    }
    let cores = (rayon::current_num_threads() / inputs.len().max(1)).max(1);
    let in_own_pool = |input| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).thread_name(|_| name.into()).build()?;
        pool.install(|| work(input))
    };
    std::thread::scope(|scope| {
        let spawn = |input| std::thread::Builder::new().name(name.into()).spawn_scoped(scope, || in_own_pool(input));
        let threads = inputs.into_iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Does `work` on each input, on at most `workers` threads, until the first failure.
/// The results are in the order of the inputs.
pub fn share_out<I: Sync, T: Send>(
    name: &'static str,
    inputs: &[I],
    workers: usize,
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let worker = |()| {
        let places = std::iter::from_fn(|| Some(next.fetch_add(1, Relaxed)).filter(|&place| place < inputs.len()));
        let results = places.map(|place| Ok((place, work(&inputs[place])?)));
        results.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(inputs.len(), Relaxed))
    };
    let mut results =
        Vec::from_iter(on_threads(name, vec![(); workers.min(inputs.len())], worker)?.into_iter().flatten());
    results.sort_by_key(|&(place, _)| place);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Produces `items` on a thread of its own, a few ahead of `consume`. It stops when `consume` returns.
pub fn prefetch<I: Send, T>(
    name: &'static str,
    items: impl Iterator<Item = I> + Send,
    consume: impl FnOnce(mpsc::IntoIter<I>) -> Result<T>,
) -> Result<T> {
    const QUEUE_LENGTH: usize = 2;
    let (sender, receiver) = mpsc::sync_channel(QUEUE_LENGTH);
    std::thread::scope(|scope| {
        let produce = move || items.map(|item| sender.send(item)).all(|sent| sent.is_ok());
        let producer = std::thread::Builder::new().name(name.into()).spawn_scoped(scope, produce)?;
        let result = consume(receiver.into_iter());
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        result
    })
}
