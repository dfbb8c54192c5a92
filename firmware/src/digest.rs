//! A checksum of all that events hold. The host compiles this file too, and must get the same.

#[cfg(feature = "ctf")]
use tracewire::ctf;
use tracewire::dial9::{Event, Value};

/// A count of events, and the FNV-1a hash of their names, times, annotations and values.
pub struct Digest {
    pub events: u64,
    pub checksum: u64,
}

impl Default for Digest {
    fn default() -> Self {
        Self { events: 0, checksum: 0xcbf2_9ce4_8422_2325 }
    }
}

impl Digest {
    pub fn add(&mut self, event: &Event<'_>) {
        self.events += 1;
        self.run(event.name().as_bytes());
        self.number(event.offset());
        event.timestamp_ns().into_iter().for_each(|timestamp| self.number(timestamp));
        for (field, value) in event.fields() {
            self.run(field.name().as_bytes());
            for (key, value) in field.annotations() {
                self.run(key.as_bytes());
                self.run(value.as_bytes());
            }
            value.walk().for_each(|value| self.value(value));
        }
    }

    #[cfg(feature = "ctf")]
    pub fn add_ctf(&mut self, event: &ctf::Event<'_>) {
        self.events += 1;
        self.run(event.name().as_bytes());
        event.timestamp_ns().into_iter().for_each(|timestamp| self.number(timestamp));
        for ctf::Item { field, value } in event.items() {
            self.run(field.name().as_bytes());
            match value {
                ctf::Value::Unsigned(number) | ctf::Value::Array(number) => self.number(number),
                ctf::Value::Signed(number) => self.number(number.cast_unsigned()),
                ctf::Value::F32(number) => self.number(number.to_bits().into()),
                ctf::Value::F64(number) => self.number(number.to_bits()),
                ctf::Value::Text(text) => self.run(text.as_bytes()),
                ctf::Value::Bytes(bytes) => self.run(bytes),
                ctf::Value::Struct | ctf::Value::Variant | ctf::Value::End => self.mix(b";"),
            }
        }
    }

    fn value(&mut self, value: Value<'_>) {
        match value {
            Value::I64(number) => self.number(number.cast_unsigned()),
            Value::F64(number) => self.number(number.to_bits()),
            Value::Bool(flag) => self.number(flag.into()),
            Value::Bytes(bytes) => self.run(bytes),
            Value::String(text) | Value::PooledString(_, Some(text)) => {
                self.mix(&[text.as_str().is_some().into()]);
                self.run(text.as_bytes());
            }
            Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => {
                stack.iter().for_each(|address| self.number(address));
            }
            Value::PooledString(id, None) => self.number(id.0.into()),
            Value::PooledStack(id, None) => self.number(id.0.into()),
            Value::StringMap(map) => map.iter().for_each(|(key, value)| {
                self.run(key.as_bytes());
                self.run(value.as_bytes());
            }),
            Value::List(list) => self.number(list.len() as u64),
            Value::Map(map) => self.number(map.len() as u64),
            _ => value.as_u64().into_iter().for_each(|number| self.number(number)),
        }
        self.mix(b";");
    }

    fn run(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.mix(bytes);
    }

    fn number(&mut self, number: u64) {
        self.mix(&number.to_le_bytes());
    }

    fn mix(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.checksum = (self.checksum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}
