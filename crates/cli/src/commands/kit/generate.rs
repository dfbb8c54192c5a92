//! `tracewire generate`

use std::fs;
use std::path::PathBuf;

use arbitrary::{Arbitrary, Unstructured};
use tracewire::dial9::FieldType;
use tracewire::dial9::generate::plan::{Schema, Type};
use tracewire::dial9::generate::{Generator, Trace};
use tracewire::pprof::generate::Generated;
use tracewire_convert::model::Error;

use super::Common;
use crate::job::Job;
use crate::outcome::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct Generate {
    /// Take the event types, and most values, from this dial9 trace or directory
    #[arg(long, value_name = "TRACE")]
    like: Option<PathBuf>,
    /// An event type, such as 'Read port:PooledString len:Varint?', where ? makes a field optional. May be repeated
    #[arg(long = "schema", value_name = "SCHEMA", value_parser = schema, conflicts_with = "like")]
    schemas: Vec<Schema>,
    /// Also use what the format allows and its own writer does not, such as text that is not UTF-8
    #[arg(long)]
    odd: bool,
    /// How many events, or samples
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    events: u32,
    /// One seed always gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write the trace that a fuzz target of yours made of this input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "events"])]
    artifact: Option<PathBuf>,
    /// What to write
    #[arg(long, value_parser = ["dial9", "pprof"], default_value = "dial9")]
    format: String,
    #[command(flatten)]
    common: Common,
}

pub(crate) fn generate(args: &Generate) -> Exit {
    args.common.write(args.like.as_slice(), Some(&args.format), |job| {
        let artifact = args.artifact.as_ref().map(|path| {
            fs::read(path)
                .map_err(|error| Error::Usage(format!("cannot read {}: {error}", path.display())))
        });
        let artifact = artifact.transpose()?;
        let noise = artifact.as_deref().map(Unstructured::new);
        if args.format == "pprof" {
            profile(args, noise).map(Some)
        } else {
            trace(args, job, noise)
        }
    })
}

fn trace(
    args: &Generate,
    job: &Job<'_>,
    noise: Option<Unstructured<'_>>,
) -> Result<Option<Vec<u8>>, Error> {
    let mut generator = Generator::with_schemas(args.schemas.iter().cloned());
    if args.like.is_some() {
        let Some(recorded) = args.common.read_trace(job)? else { return Ok(None) };
        generator = Generator::like(&recorded);
        if !generator.has_schemas() {
            return Err(Error::Usage("the trace after --like defines no event type".into()));
        }
    }
    if args.odd {
        generator = generator.with_odd_forms();
    }
    let trace = match noise {
        None => Ok(generator.seeded(args.seed, args.events as usize)),
        Some(noise) if !generator.has_schemas() => Trace::arbitrary_take_rest(noise),
        Some(mut noise) => generator.trace(&mut noise),
    };
    Ok(Some(trace.map_err(no_trace)?.bytes().into()))
}

fn profile(args: &Generate, noise: Option<Unstructured<'_>>) -> Result<Vec<u8>, Error> {
    if args.like.is_some() || !args.schemas.is_empty() {
        return Err(Error::Usage("--like and --schema are for dial9".into()));
    }
    let profile = match noise {
        None => Generated::seeded(args.seed, args.events as usize, args.odd),
        Some(noise) => Generated::arbitrary_take_rest(noise).map_err(no_trace)?,
    };
    Ok(profile.bytes().into())
}

fn no_trace(error: arbitrary::Error) -> Error {
    Error::Usage(format!("the artifact makes no trace: {error}"))
}

fn schema(text: &str) -> Result<Schema, String> {
    let mut words = text.split_whitespace();
    let name = words.next().ok_or("give a name, and then each field as NAME:TYPE")?;
    Ok(Schema::new(name, words.map(field).collect::<Result<Vec<_>, _>>()?))
}

fn field(text: &str) -> Result<(&str, Type), String> {
    let (name, type_name) = text.rsplit_once(':').ok_or(format!("give {text} as NAME:TYPE"))?;
    let (type_name, optional) =
        type_name.strip_suffix('?').map_or((type_name, false), |rest| (rest, true));
    let types = (1..).map_while(FieldType::from_code).map(|known| (format!("{known:?}"), known));
    match types.clone().find(|(known, _)| known.eq_ignore_ascii_case(type_name)) {
        Some((_, field_type)) => Ok((name, Type { field_type, optional })),
        None => Err(format!(
            "{type_name} is none of {}",
            Vec::from_iter(types.map(|(known, _)| known)).join(", ")
        )),
    }
}
