//! Works through a list on every core, and hands the results on in order.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};

const MAX_THREADS: usize = 8;

/// How many results may wait for their turn, which bounds memory.
const LOOKAHEAD: usize = 128;

/// Gives `consume` the results of `work` as they come. Work stops when it returns.
///
/// The threads last for the whole list, since each warms up its own copy of every pattern.
pub(super) fn in_order<T: Send, R: Send, U>(
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = R>) -> U,
) -> U {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MAX_THREADS).min(items.len());
    let (items, work) = (&Mutex::new(items.into_iter()), &work);
    std::thread::scope(|scope| {
        let (line, places) = sync_channel(LOOKAHEAD);
        let start = |line: SyncSender<Receiver<R>>| {
            // An item and its place in the line are taken under one lock, which keeps the order.
            let next = move || {
                let mut items = items.lock().unwrap_or_else(PoisonError::into_inner);
                let (item, (result, place)) = (items.next()?, sync_channel(1));
                line.send(place).ok().map(|()| (item, result))
            };
            scope.spawn(move || {
                std::iter::from_fn(next).try_for_each(|(item, result)| result.send(work(item)).ok())
            })
        };
        let workers: Vec<_> = std::iter::repeat_n(line, threads).map(start).collect();
        // A place stays empty only if its thread panicked.
        let consumed = consume(&mut places.into_iter().map_while(|place| place.recv().ok()));
        for worker in workers {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        consumed
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items() {
        for count in [0, 1, 1000] {
            let items: Vec<u32> = (0..count).collect();
            let results = in_order(items.clone(), |item| item, |all| all.collect::<Vec<_>>());
            assert_eq!(results, items);
        }
    }

    #[test]
    fn work_stops_with_its_consumer() {
        let done = AtomicUsize::new(0);
        in_order(vec![(); 10_000], |()| done.fetch_add(1, Ordering::Relaxed), |all| all.next());
        assert!(done.into_inner() <= LOOKAHEAD + MAX_THREADS);
    }

    #[test]
    #[should_panic(expected = "the third")]
    fn a_panic_is_not_taken_for_the_end() {
        in_order((0..1000).collect(), |item| assert_ne!(item, 3, "the third"), |all| all.count());
    }
}
