//! `ctf_traces DIRECTORY COUNT` writes so many CTF traces, each of other types, for `scripts/check-ctf`.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use arbitrary::Unstructured;
use tracewire_properties::ctf::Trace;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, directory, count] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: ctf_traces DIRECTORY COUNT".into());
    };
    for seed in 0..count.parse::<u32>()? {
        let word = |index: u32| {
            let mut hasher = DefaultHasher::new();
            (seed, index).hash(&mut hasher);
            hasher.finish().to_le_bytes()
        };
        let trace = Trace::draw(&mut Unstructured::new(&Vec::from_iter((0..512).flat_map(word))))?;
        let directory = Path::new(directory).join(seed.to_string());
        fs::create_dir_all(&directory)?;
        fs::write(directory.join("metadata"), trace.metadata)?;
        fs::write(directory.join("stream"), trace.stream)?;
    }
    Ok(())
}
