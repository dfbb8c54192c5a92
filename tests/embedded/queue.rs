use std::collections::VecDeque;
use std::iter::from_fn;

use proptest::collection::vec;
use proptest::prelude::*;
use tracewire::Sink;
use tracewire::sink::QueueSink;

use crate::seeded;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_queue_is_first_in_first_out(
        capacity in 0..24usize,
        steps in vec((vec(any::<u8>(), 0..12), 0..12usize), 0..40),
    ) {
        let mut memory = vec![0; capacity];
        let (mut queue, mut model) = (QueueSink::new(&mut memory), VecDeque::new());
        for (frame, sent) in steps {
            let fits = model.len() + frame.len() <= capacity;
            prop_assert_eq!(queue.reserve(frame.len()).is_ok(), fits);
            queue.put(&frame);
            model.extend(frame.into_iter().filter(|_| fits));
            prop_assert_eq!((queue.len(), queue.pending().is_empty()), (model.len(), model.is_empty()));
            prop_assert!(model.make_contiguous().starts_with(queue.pending()));
            queue.consume(sent);
            model.drain(..sent.min(model.len()));
        }
        prop_assert_eq!(from_fn(|| queue.pop()).collect::<VecDeque<_>>(), model);
    }
}
