//! Copies a profile from a decoder to an encoder.

use std::collections::HashMap;

use tracewire::pprof::{Decoder, Encoder, heap_slots};
use tracewire::{Error, Sink};

/// Strings keep their positions. The encoder numbers all else from 1, in file order.
pub(crate) fn rewrite(input: &[u8], sink: impl Sink) -> Result<(), Error> {
    let mut slots = heap_slots(input, tracewire::Limits::new())?;
    let mut decoder = Decoder::new(input, &mut slots)?;
    let profile = decoder.profile();
    let mut encoder = Encoder::new(sink);

    for text in profile.strings().skip(1) {
        encoder.write_string(text.as_bytes())?;
    }
    encoder.write_header(profile.header())?;
    profile.comments().try_for_each(|comment| encoder.write_comment(comment))?;
    profile.sample_types().try_for_each(|sample_type| encoder.write_sample_type(sample_type))?;

    let (mut mappings, mut functions) = (HashMap::new(), HashMap::new());
    for (id, mapping) in profile.mappings() {
        mappings.insert(id, encoder.write_mapping(&mapping)?);
    }
    for (id, function) in profile.functions() {
        functions.insert(id, encoder.write_function(&function)?);
    }
    let mut locations = HashMap::new();
    for (id, mut location, lines) in profile.locations() {
        location.mapping = location.mapping.map(|id| mappings[&id]);
        let mut lines: Vec<_> = lines.collect();
        lines.iter_mut().for_each(|line| line.function = functions[&line.function]);
        locations.insert(id, encoder.write_location(&location, &lines)?);
    }

    while let Some(sample) = decoder.next_sample()? {
        let stack: Vec<_> = sample.locations().map(|id| locations[&id]).collect();
        let (values, labels): (Vec<_>, Vec<_>) =
            (sample.values().collect(), sample.labels().collect());
        encoder.write_sample(&stack, &values, &labels)?;
    }
    Ok(())
}
