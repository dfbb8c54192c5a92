//! Checks a pprof profile, and redacts the text of its labels.

use std::io::{Read, Write};

use tracewire::dial9::REDACTED;
use tracewire::pprof::{Decoder, LabelValue, StringId, heap_slots};
use tracewire::protobuf;

use crate::store::{Job, LIMITS, is_secret};
use crate::verdict::{Refusal, Summary};

pub(crate) const JOB: Job = Job { suffix: ".pb", max_len: 16 << 20, rewrite };

/// The field of a profile that holds one string of its table.
const STRING: u32 = 6;

fn rewrite(content: &mut dyn Read, out: &mut dyn Write) -> Result<Summary, Refusal> {
    // A profile is read whole. Room that is never written to takes no memory.
    let mut bytes = Vec::with_capacity(JOB.max_len as usize + 1);
    content.read_to_end(&mut bytes).map_err(|error| Refusal::bad_gzip(&error))?;
    let mut slots = heap_slots(&bytes, LIMITS)?;
    let mut secrets = vec![false; slots.len()];
    let mut decoder = Decoder::new_with_limits(&bytes, &mut slots, LIMITS)?;

    // Each key is looked at once, as a label of a few bytes can name a long one.
    let is_secret_key = Vec::from_iter(decoder.profile().strings().map(is_secret));
    let mut events = 0;
    while let Some(sample) = decoder.next_sample()? {
        for label in sample.labels().filter(|label| is_secret_key[label.key.0 as usize]) {
            if let LabelValue::Text(StringId(text @ 1..)) = label.value {
                secrets[text as usize] = true;
            }
        }
        events += 1;
    }

    let mut redacted = protobuf::Encoder::new(Vec::new());
    redacted.write_fields(|fields| fields.bytes(STRING, REDACTED.as_bytes()))?;
    let (mut fields, mut secrets) = (protobuf::Decoder::new(&bytes), secrets.into_iter());
    while let Some(field) = fields.next_field()? {
        let is_secret = field.number() == u64::from(STRING) && secrets.next() == Some(true);
        let kept = &bytes[field.offset() as usize..fields.offset() as usize];
        out.write_all(if is_secret { redacted.sink() } else { kept })?;
    }
    Ok(Summary { events, cut: None })
}
