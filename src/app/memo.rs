//! Not working the same thing out in every frame.

/// A value that is worked out again only when its key changes.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn get(&mut self, key: K, work_out: impl FnOnce() -> V) -> &V {
        self.0.take_if(|(other, _)| *other != key);
        &self.0.get_or_insert_with(|| (key, work_out())).1
    }

    pub fn last(&self) -> Option<&V> {
        self.0.as_ref().map(|(_, value)| value)
    }
}
