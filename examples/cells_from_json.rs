//! Turns the JSON array of numbers and strings on standard input into chunks on standard output.
//!
//!     echo '[1, -2.5, "three"]' | cargo run --features std,cells --example cells_from_json > out.cells
//!
//! Two arguments, `BITMAP_SIZE INT_PAYLOAD_SIZE`, choose another layout.

use std::io::{self, Write};

use serde_json::Value;
use tracewire::cells::{Cell, Encoder, Layout};

fn cell(value: &Value) -> Option<Cell<'_>> {
    let number = || value.as_i64().map(Cell::Integer).or(value.as_f64().map(Cell::Float));
    value.as_str().map(|text| Cell::Text(text.into())).or_else(number)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sizes: Vec<_> =
        std::env::args().skip(1).map(|size| size.parse()).collect::<Result<_, _>>()?;
    let layout = match sizes[..] {
        [] => Layout::DEFAULT,
        [bitmap, payload] => Layout::new(bitmap, payload).ok_or("no layout has these sizes")?,
        _ => return Err("give both sizes or neither".into()),
    };
    let values: Vec<Value> = serde_json::from_reader(io::stdin().lock())?;
    let cells: Option<Vec<_>> = values.iter().map(cell).collect();

    let mut encoder = Encoder::new(Vec::new()).with_layout(layout);
    encoder.write_cells(&cells.ok_or("a value is neither a number nor a string")?)?;
    Ok(io::stdout().write_all(&encoder.into_sink())?)
}
