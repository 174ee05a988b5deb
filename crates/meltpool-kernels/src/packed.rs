//! Weights rearranged for a kernel, kept until the weights change.

use std::sync::{Arc, Mutex, PoisonError};

use crate::array::Array;

/// A field of a module, marked `#[module(skip)]`, that remembers what was made from its weights.
///
/// It holds on to the weights that it was made from, so nothing can change them in place, and new
/// weights always lie at a new address.
pub(crate) struct Packed<T, Key = ()>(Mutex<Option<Entry<T, Key>>>);

struct Entry<T, Key> {
    weights: Vec<Array>,
    key: Key,
    value: Arc<T>,
}

impl<T, Key: PartialEq> Packed<T, Key> {
    /// What `pack` gave for these weights and this key, calling it only if either has changed.
    pub(crate) fn get(&self, weights: &[&Array], key: Key, pack: impl FnOnce() -> T) -> Arc<T> {
        let mut entry = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = &*entry
            && entry.key == key
            && entry.weights.len() == weights.len()
            && entry.weights.iter().zip(weights).all(|(a, b)| std::ptr::eq(a.values(), b.values()))
        {
            return entry.value.clone();
        }
        *entry = None;
        let value = Arc::new(pack());
        let weights = weights.iter().map(|&array| array.clone()).collect();
        *entry = Some(Entry { weights, key, value: value.clone() });
        value
    }
}

impl<T, Key> Default for Packed<T, Key> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

/// A clone starts empty: it is usually about to get other weights.
impl<T, Key> Clone for Packed<T, Key> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T, Key> std::fmt::Debug for Packed<T, Key> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Packed")
    }
}
