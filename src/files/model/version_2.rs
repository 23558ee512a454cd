//! From the arrays of model format 2 to those of format 3. Format 2 has one channel a side, without a name.

use crate::space::Grid;
use crate::store::{ANY, Loaded, Store};
use ndarray::Array1;

pub(super) fn migrate(store: &Store) -> Loaded<Store> {
    let channel = |side: &str| {
        let channel = store
            .renamed(&format!("{side}/0/"))
            .text("name", side)
            .number("dated", 0.0)
            .number("margin", 0.0);
        let (points, old) = (channel.reader().vector("points", None, ANY)?.to_vec(), channel.reader());
        let shape = old.indices("shape", usize::MAX)?;
        if Grid::at(&points).is_ok_and(|grid| grid.is_even() && grid.shape() == shape) {
            return Ok::<_, String>(channel);
        }
        // It took every grid as even, so one that is not can only name the points.
        let names = Vec::from_iter(points.iter().map(f64::to_string));
        let names = old.lines("names", shape.iter().product())?.or((shape == [names.len()]).then_some(names));
        Ok(channel.array("points", &Array1::zeros(0)).lines("names", names.as_deref()))
    };
    let input = channel("inputs")?.number("law/noise", 0.0).number("law/sparse", 0.0);
    let model = store.clone().part("inputs/0", input).part("output", channel("outputs")?);
    Ok(Store::default().list("models", [model].into_iter()))
}
