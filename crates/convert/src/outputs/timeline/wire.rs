//! Protobuf, written straight into memory. The library's encoder has no buffer and so measures each
//! message first, which is too slow here.

const VARINT: u32 = 0;
const FIXED64: u32 = 1;
const BYTES: u32 = 2;

/// Appends fields, each by its number.
pub(super) trait Fields {
    fn varint(&mut self, value: u64);
    fn uint64(&mut self, number: u32, value: u64);
    fn fixed64(&mut self, number: u32, value: u64);
    fn bytes(&mut self, number: u32, value: &[u8]);
    fn message<T>(&mut self, number: u32, fill: impl FnOnce(&mut Self) -> T) -> T;
}

impl Fields for Vec<u8> {
    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline(always)]
    fn uint64(&mut self, number: u32, value: u64) {
        self.varint((number << 3 | VARINT).into());
        self.varint(value);
    }

    #[inline(always)]
    fn fixed64(&mut self, number: u32, value: u64) {
        self.varint((number << 3 | FIXED64).into());
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline(always)]
    fn bytes(&mut self, number: u32, value: &[u8]) {
        self.varint((number << 3 | BYTES).into());
        self.varint(value.len() as u64);
        self.extend_from_slice(value);
    }

    #[inline(always)]
    fn message<T>(&mut self, number: u32, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.varint((number << 3 | BYTES).into());
        // Most messages are short enough for their length to be one byte.
        self.push(0);
        let start = self.len();
        let filled = fill(self);
        match self.len() - start {
            len @ ..0x80 => self[start - 1] = len as u8,
            _ => widen_length(self, start),
        }
        filled
    }
}

fn widen_length(out: &mut Vec<u8>, start: usize) {
    let end = out.len();
    out.varint((end - start) as u64);
    let (mut length, width) = ([0; 10], out.len() - end);
    length[..width].copy_from_slice(&out[end..]);
    out.copy_within(start..end, start + width - 1);
    out[start - 1..][..width].copy_from_slice(&length[..width]);
    out.pop();
}

/// Takes a varint off the front of what we have written.
#[inline(always)]
pub(super) fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_of_any_length_is_what_the_library_writes() {
        for len in [0, 124, 125, 126, 127, 128, 16_380, 16_381, 16_382, 3 << 20] {
            let (body, mut ours, mut theirs) =
                (Vec::from_iter((0..len).map(|n| n as u8)), Vec::new(), Vec::new());
            ours.message(60, |fields| fields.bytes(1, &body));
            let mut encoder = tracewire::protobuf::Encoder::new(&mut theirs);
            encoder.write_fields(|it| it.message(60, |fields| fields.bytes(1, &body))).unwrap();
            assert!(ours == theirs, "{len}");
        }
    }
}
