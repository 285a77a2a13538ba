//! The thread that touches the relabel folder, so that nothing else waits for the disk.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Waker;
use crate::relabel::{Action, AppendError, Folder, News, Precondition};

/// How often other people's and other processes' changes are looked for.
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub enum Report {
    /// Files have changed. One's own action is saved once it is reported here.
    News(Vec<News>),
    /// An action was not saved, and neither is any that was sent before this is received.
    Failed(AppendError),
}

struct Order {
    action: Arc<Action>,
    precondition: Precondition,
    /// How many failures the sender knew of. An action sent in ignorance of one may build on
    /// the action that failed, so it is dropped too.
    failures_known: usize,
}

pub struct Scribe {
    orders: Option<Sender<Order>>,
    reports: Receiver<Report>,
    failures_known: usize,
    thread: Option<JoinHandle<()>>,
}

impl Scribe {
    pub fn start(mut folder: Folder, waker: Waker) -> std::io::Result<Self> {
        let (orders, inbox) = channel::<Order>();
        let (outbox, reports) = channel();
        let report = move |report| {
            let _ = outbox.send(report);
            waker();
        };
        let thread = std::thread::Builder::new().name("Saving decisions".into()).spawn(move || {
            let mut failures = 0;
            loop {
                let failure = match inbox.recv_timeout(LOOK_EVERY) {
                    Ok(order) if order.failures_known == failures => {
                        folder.append(&order.action, order.precondition).err()
                    }
                    Ok(_) | Err(RecvTimeoutError::Timeout) => None,
                    Err(RecvTimeoutError::Disconnected) => return,
                };
                let news = folder.read_news();
                if !news.is_empty() {
                    report(Report::News(news));
                }
                if let Some(error) = failure {
                    failures += 1;
                    report(Report::Failed(error));
                }
            }
        })?;
        Ok(Self { orders: Some(orders), reports, failures_known: 0, thread: Some(thread) })
    }

    pub fn send(&self, action: Arc<Action>, precondition: Precondition) {
        if let Some(orders) = &self.orders {
            let _ = orders.send(Order { action, precondition, failures_known: self.failures_known });
        }
    }

    /// The next report; if there is none yet, waits for one only if asked to.
    pub fn receive(&mut self, wait: bool) -> Option<Report> {
        let report = if wait { self.reports.recv().ok() } else { self.reports.try_recv().ok() }?;
        self.failures_known += usize::from(matches!(report, Report::Failed(_)));
        Some(report)
    }
}

impl Drop for Scribe {
    /// Closing waits for the last decisions to reach the disk.
    fn drop(&mut self) {
        self.orders = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
