//! From the arrays of model format 1 to those of format 2.
//!
//! Format 1 predicts y = output_mean + output_scale · Σ c{i}_shares · L_i((x − input_mean) / input_scale), and keeps
//! its variances in squares of output_scale.

use crate::numerics::Transform;
use crate::numerics::linalg::scattered;
use crate::space::{Domain, Expansion, Grid};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{Array1, Array2};

/// The names behind the numbers `c{i}_structure` and `c{i}_basis`. A basis has the transform of its banded form.
const STRUCTURES: [&str; 5] = ["mean", "ridge", "diagonal", "banded", "separable"];
const BASES: [(&str, Transform); 5] = [
    ("grid", Transform::Identity),
    ("sine", Transform::Sine),
    ("cosine", Transform::Cosine),
    ("fourier", Transform::Hartley),
    ("principal", Transform::Identity),
];

struct Side {
    domain: Domain,
    mean: Array1<f64>,
    scale: f64,
    channel: Store,
}

impl Side {
    fn read(old: &Reader) -> Loaded<Self> {
        let mean = old.vector("mean", None, ANY)?;
        let shape = old.indices("shape", mean.len() + 1)?;
        let channel = Store::default().text("domain", "grid").indices("shape", &shape);
        let is_sound = (1..=3).contains(&shape.len()) && !mean.is_empty();
        let domain =
            is_sound.then(|| Domain::from(Grid::new(&shape))).filter(|domain| domain.points() == mean.len());
        let channel = channel.array("points", &old.vector("grid", None, ANY)?);
        Ok(Self {
            domain: domain.ok_or_else(|| old.damaged("shape"))?,
            mean,
            scale: old.number("scale", POSITIVE)?,
            channel,
        })
    }

    fn scales(&self) -> Array1<f64> {
        Array1::from_elem(self.mean.len(), self.scale)
    }
}

pub(super) fn migrate(store: &Store) -> Loaded<Store> {
    let old = store.reader();
    let (x, y) = (Side::read(&old.under("input_"))?, Side::read(&old.under("output_"))?);
    let (count, points) = (old.number("components", 1.0)? as usize, y.mean.len());
    let place =
        |name| old.number(name, -1.0).map(|at| (at >= 0.0 && (at as usize) < count).then_some(at as usize));

    let members =
        (0..count).map(|at| member(store, &format!("c{at}_"), [&x, &y])).collect::<Loaded<Vec<_>>>()?;

    let (bands, plan) = (old.under("bands_"), old.under("plan_"));
    let growth = Store::default()
        .array("coefficients", &Array2::from_shape_fn((4, points), |(shape, _)| f64::from(shape == 0)))
        .array("centre", &y.mean);
    let noise = store
        .renamed("bands_")
        .array("unit", &y.scales())
        .array("variance", &bands.vector("noise", points, 0.0)?)
        .array("unseen", &bands.vector("intercept", points, 0.0)?)
        .number("functions", bands.vector("whole_curve", None, 0.0)?.len() as f64)
        .part("growth", growth);
    let held_out = plan.number("held_out", 0.0)? * y.scale.powi(2);
    // Format 1 kept no lower bound on the noise. Half the least noise that any component assumed stands in for one.
    let assumed = (0..count).filter_map(|at| old.vector(&format!("c{at}_noise"), None, 0.0).ok()?.mean());
    let outlook = store
        .renamed("plan_")
        .number("baseline", plan.number("variance", POSITIVE)? * y.scale.powi(2))
        .number("held_out", held_out)
        .number("intercept", plan.number("intercept_share", 0.0)? * held_out)
        .number("least_noise", 0.5 * assumed.reduce(f64::min).unwrap_or(0.0) * y.scale.powi(2))
        .indices("leader", place("leading_component")?.as_slice());
    let novelty = store.renamed("reach_").array("mean", &x.mean).array("scale", &x.scales());
    let law = law(&x, &old.vector("reach_spectrum", x.mean.len(), POSITIVE)?);
    Ok(Store::default()
        .text("kind", "pairs")
        .list("inputs", [x.channel.part("law", law)].into_iter())
        .list("outputs", [y.channel.part("noise", noise)].into_iter())
        .list("members", members.into_iter())
        .indices("diagonal", place("diagonal_component")?.as_slice())
        .part("novelty", novelty)
        .part("plan", outlook))
}

fn member(store: &Store, prefix: &str, [x, y]: [&Side; 2]) -> Loaded<Store> {
    let (old, points) = (store.reader().under(prefix), y.mean.len());
    let structure =
        STRUCTURES.get(old.number("structure", 0.0)? as usize).ok_or_else(|| old.damaged("structure"))?;
    let (basis, transform) =
        BASES.get(old.number("basis", 0.0)? as usize).ok_or_else(|| old.damaged("basis"))?;
    let posterior = match *structure {
        "mean" => Store::default().array("noise", &Array1::ones(points)),
        // One block, on the lowest modes in order of frequency.
        "banded" => {
            let mean = old.matrix("matrix", None, None, ANY)?;
            let lowest = |side: &Side, count: usize| {
                let order = Expansion::new(*transform, &side.domain).order;
                order.get(..count).map(<[usize]>::to_vec).ok_or_else(|| old.damaged("matrix"))
            };
            let (outputs, inputs) = (lowest(y, mean.nrows())?, lowest(x, mean.ncols())?);
            let own = old.vector("noise", outputs.len(), POSITIVE)?;
            let mut noise = Array1::from_elem(points, own.last().copied().unwrap_or(1.0));
            outputs.iter().zip(own).for_each(|(&mode, variance)| noise[mode] = variance);
            let block = Store::default()
                .indices("outputs", &outputs)
                .indices("inputs", &inputs)
                .array("prior", &old.matrix("prior", None, None, 0.0)?)
                .array("mean", &mean);
            Store::default()
                .list("blocks", [block].into_iter())
                .array("noise", &noise)
                .array(
                    "design",
                    &scattered(&old.matrix("design", None, inputs.len(), ANY)?, &inputs, x.mean.len()),
                )
                .number("freedom", old.number("freedom", 1.0)?)
        }
        _ => store.renamed(prefix),
    };
    Ok(Store::default()
        .text("structure", structure)
        .text("basis", basis)
        .number("rescaled", 0.0)
        .array("input_origin", &x.mean)
        .array("input_scale", &x.scales())
        .array("output_origin", &y.mean)
        .array("output_scale", &y.scales())
        .array("weight", &old.vector("shares", points, 0.0)?)
        .array("origin_variance", &Array1::zeros(points))
        .part("posterior", posterior))
}

/// The inputs' law, from their variances in the Fourier basis. A cosine has half as many cycles as its wave number.
fn law(x: &Side, variances: &Array1<f64>) -> Store {
    let [cosines, fourier] =
        [Transform::Cosine, Transform::Hartley].map(|basis| Expansion::new(basis, &x.domain));
    let variance =
        |wave: [i64; 3]| fourier.mode_of(wave.map(|k| (k + 1) / 2)).map_or(1.0, |mode| variances[mode]);
    let spectrum: Array1<f64> = cosines.waves().into_iter().map(variance).collect();
    let floor = 1e-10 * spectrum.fold(0.0, |most: f64, &own| most.max(own));
    Store::default()
        .array("mean", &x.mean)
        .array("scale", &x.scales())
        .array("spectrum", &(spectrum + floor))
        .array("directions", &Array2::zeros((0, x.mean.len())))
        .array("strengths", &Array1::zeros(0))
}
