//! At most one worker for each queue, running only while that queue has work.

use std::collections::HashMap;

use tokio::task::{AbortHandle, Id, JoinSet};

pub(super) struct Lanes<K> {
    tasks: JoinSet<()>,
    keys: HashMap<Id, K>,
    /// With whether the lane was woken again while it ran.
    running: HashMap<K, (AbortHandle, bool)>,
    /// The most that have run at once since this was last taken.
    pub peak: usize,
}

impl<K: Copy + Eq + std::hash::Hash> Lanes<K> {
    pub fn new() -> Self {
        Self { tasks: JoinSet::new(), keys: HashMap::new(), running: HashMap::new(), peak: 0 }
    }

    pub fn wake<F: Future<Output = ()> + Send + 'static>(&mut self, key: K, worker: impl FnOnce() -> F) {
        if let Some((_, again)) = self.running.get_mut(&key) {
            *again = true;
            return;
        }
        let handle = self.tasks.spawn(worker());
        self.keys.insert(handle.id(), key);
        self.running.insert(key, (handle, false));
        self.peak = self.peak.max(self.running.len());
    }

    /// Ends the lane's worker where it stands; a new one takes up what is left.
    pub fn restart(&mut self, key: K) {
        if let Some((handle, again)) = self.running.get_mut(&key) {
            handle.abort();
            *again = true;
        }
    }

    pub fn abort(&mut self, which: impl Fn(&K) -> bool) {
        self.running.iter().filter(|(key, _)| which(key)).for_each(|(_, (handle, _))| handle.abort());
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// Waits for a worker to end, and returns its lane if that must run again. Never returns while idle.
    pub async fn ended(&mut self) -> Option<K> {
        let id = match self.tasks.join_next_with_id().await {
            Some(Ok((id, ()))) => id,
            Some(Err(error)) => error.id(),
            None => return std::future::pending().await,
        };
        let key = self.keys.remove(&id)?;
        self.running.remove(&key)?.1.then_some(key)
    }
}
