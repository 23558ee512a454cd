//! Times library calls on request, so that `python.py` can alternate them with its own.
//!
//! usage: calls X Y. Each line of standard input is a call and a count, and is answered with the median in seconds.

use oplearn::fit::{Assessment, Band, Channel, Extent};
use oplearn::{Result, files, fit};
use std::hint::black_box;
use std::time::Instant;

/// That of the Python package, so that only the binding differs.
#[global_allocator]
static ALLOCATOR: oplearn::report::Allocator = oplearn::report::Allocator;

fn main() -> Result<()> {
    // A plain `cargo bench` names no files.
    let [_, x, y, ..] = &Vec::from_iter(std::env::args())[..] else { return Ok(()) };
    let (x, y) = (files::read(x)?.values, files::read(y)?.values);
    let model = fit(&x, &y)?.model;
    let call = |name: &str| match name {
        "fit" => fit(&x, &y).map(drop),
        "unchecked" => model.predict(&x).map(drop),
        _ => {
            let query = model.given(&[Channel::new("x", &x)?])?;
            black_box(query.unfamiliar());
            match name {
                "predict" => query.predict().map(drop),
                _ => {
                    query.predict_with_band(Band::Observation, Extent::Pointwise, Assessment::LEVEL).map(drop)
                }
            }
        }
    };
    for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
        let (name, count) = line.split_once(' ').expect("a call and a count");
        let once = |_| {
            let start = Instant::now();
            call(name).map(|()| start.elapsed().as_secs_f64())
        };
        let mut times = (0..count.parse().expect("a count")).map(once).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        println!("{:e}", times[times.len() / 2]);
    }
    Ok(())
}
