//! Figures of fields: images, volumes and meshes.

use super::fits::{abscissa, largest};
use super::kernels::banded;
use super::raster::{Raster, depth_axis};
use super::{Axis, Figure, Image, Mark, Panel, Series, number};
use crate::fit::{HeldOut, Layout, Mesh, Model};
use crate::numerics::nearest::{Nearest, extents};
use ndarray::{Array1, Array2, ArrayRef1, ArrayView1, ArrayViewD, Ix2};

/// Point sources are put at these shares of the two sides of the picture.
const SOURCES: [[f64; 2]; 3] = [[0.65, 0.4], [0.25, 0.25], [0.4, 0.8]];

/// How values become colours.
#[derive(Clone, Copy)]
pub(super) enum Colours {
    /// From blue to red at ± this.
    Signed(f64),
    /// Sizes, between the least and the greatest.
    Sizes,
}

impl Colours {
    fn of(self, values: &Array2<f64>) -> Image {
        let most = largest(values).max(f64::MIN_POSITIVE);
        match self {
            Self::Signed(limit) => Image::signed(values, limit),
            Self::Sizes => {
                Image::magnitudes(values, values.fold(most / 2.0, |a, &b| a.min(b)).max(most / 100.0), most)
            }
        }
    }
}

/// An image, or the middle slice of a volume.
pub(super) fn picture(title: &str, values: ArrayViewD<f64>, colours: Colours) -> Panel {
    let slice = if values.ndim() == 3 {
        values.index_axis(ndarray::Axis(0), values.shape()[0] / 2)
    } else {
        values.view()
    };
    let plane = slice.into_dimensionality::<Ix2>().expect("two axes").to_owned();
    let columns = if values.ndim() == 3 {
        format!("column of slice {}", values.shape()[0] / 2 + 1)
    } else {
        "column".into()
    };
    let x = Axis::linear(columns).limits(0.5, plane.ncols() as f64 + 0.5);
    Panel::heat_map(title, x, Axis::linear("row").limits(plane.nrows() as f64 + 0.5, 0.5), colours.of(&plane))
}

fn on_mesh(title: &str, mesh: &Mesh, values: ArrayView1<f64>, colours: Colours) -> Panel {
    let raster = Raster::new(mesh);
    let (values, edges) = raster.paint(values);
    let [x, y] =
        raster.sides.map(|(axis, [low, high])| Axis::linear(["x", "y", "z"][axis]).limits(low, high));
    Panel::heat_map(title, x, y, colours.of(&values).outlined(values, edges))
}

/// One function of a channel, as what it is.
fn field(title: &str, layout: &Layout, values: &ArrayRef1<f64>, colours: Colours) -> Panel {
    if let Some(mesh) = layout.mesh() {
        return on_mesh(title, mesh, values.view(), colours);
    } else if layout.is_field() {
        return picture(title, values.to_shape(layout.shape()).expect("one function").view(), colours);
    }
    let (axis, places) = abscissa(layout);
    let curve = Series::new(Mark::Line, "", places.into_iter().zip(values.iter().copied())).colour(0);
    Panel::new(title, axis, Axis::linear(&layout.name)).with([curve])
}

impl Mesh {
    /// A function on the mesh, with the sides of its cells. A solid is cut in half.
    ///
    /// # Panics
    /// Unless there is a value for each node.
    pub fn figure(&self, title: &str, values: &ArrayRef1<f64>) -> Figure {
        on_mesh(title, self, values.view(), Colours::Signed(largest(values))).into()
    }
}

impl Model {
    /// An output without its values where none was ever measured.
    fn masked(&self, values: ArrayView1<f64>) -> Array1<f64> {
        Array1::from_shape_fn(
            values.len(),
            |point| if self.was_measured(point) { values[point] } else { f64::NAN },
        )
    }

    /// A held-out pair whose output is a field: its first input, output, prediction, miss and band.
    pub(super) fn pair_panels(&self, kind: &str, name: &str, pair: &HeldOut) -> Vec<Panel> {
        let (input, miss) = (&self.inputs()[0], &pair.measured - &pair.predicted);
        let (outputs, misses) = (Colours::Signed(largest(&pair.measured)), Colours::Signed(largest(&miss)));
        let first = pair.input.slice(ndarray::s![..input.points()]);
        let first =
            field(&format!("{kind}, {name}: {}", input.name), input, &first, Colours::Signed(largest(first)));
        let others = [
            (&*format!("{kind}: measured {}", self.output().name), &pair.measured, outputs),
            ("Predicted", &pair.predicted, outputs),
            ("The miss", &miss, misses),
            ("Half the band's width", &pair.half_width, Colours::Sizes),
            ("The miss over that; past ±1 is outside", &(&miss / &pair.half_width), Colours::Signed(2.0)),
        ]
        .map(|(title, values, colours)| field(title, self.output(), &self.masked(values.view()), colours));
        if input.is_covariate() { others[..4].into() } else { [first].into_iter().chain(others).collect() }
    }

    /// The responses to some `points` of one `input`, each under its title, and their standard errors.
    pub(super) fn response_panels(&self, input: usize, points: Vec<(String, usize)>) -> Vec<Panel> {
        let [values, sd] =
            self.kernel_at(input, &Vec::from_iter(points.iter().map(|&(_, point)| point..point + 1)));
        let (output, named) = (self.output(), points.into_iter().map(|point| point.0).enumerate());
        if !output.is_field() {
            let (axis, places) = abscissa(output);
            let curves =
                named.map(|(at, title)| banded(title, at, &places, [values.column(at), sd.column(at)]));
            return vec![Panel::new("β, ± 2 standard errors", axis, Axis::linear("β")).with(curves)];
        }
        let response = |(at, title): (usize, String)| {
            let values = self.masked(values.column(at));
            field(&title, output, &values, Colours::Signed(largest(&values)))
        };
        let error = |sd| field("Its standard error", output, &self.masked(sd), Colours::Sizes);
        named.map(response).chain(sd.columns().into_iter().map(error)).collect()
    }

    /// A few points of an input that its picture shows, each with a title.
    pub(super) fn sources(&self, input: usize) -> Vec<(String, usize)> {
        let layout = &self.inputs()[input];
        let (positions, axes) = (layout.grid.positions(&layout.grid), layout.shape().len());
        // A source beside a boundary that is held at zero has hardly a response to show.
        let is_inside = |&(point, _): &(usize, _)| match layout.mesh() {
            Some(mesh) => !mesh.neighbours()[point].iter().any(|&other| mesh.is_on_boundary(other)),
            None => layout.shape() != self.output().shape() || self.was_measured(point),
        };
        let nearest = Nearest::new(positions.iter().copied().enumerate().filter(is_inside));
        let (extents, depth) =
            (extents(positions.into_iter()), layout.mesh().map_or(if axes == 3 { 0 } else { 2 }, depth_axis));
        let source = |[first, second]: [f64; 2]| {
            let mut shares = vec![first, second];
            // A solid is seen at its middle, and a surface from the front.
            shares.insert(depth, if layout.grid.dimension() == 3 { 0.501 } else { 1.0 });
            let place = std::array::from_fn(|axis| {
                extents[axis][0] + shares[axis] * (extents[axis][1] - extents[axis][0])
            });
            let point = nearest.to(place).next().unwrap_or((first * layout.points() as f64) as usize);
            let place = match (layout.mesh(), layout.coordinates()) {
                (Some(mesh), _) => mesh.points().row(point).iter().map(|&own| number(own, 2)).collect(),
                (_, Some(all)) => vec![layout.spell(all[point])],
                _ => Vec::from_iter(layout.grid.indices(point)[..axes].iter().map(|at| (at + 1).to_string())),
            };
            (format!("From {} at ({})", layout.name, place.join(", ")), point)
        };
        SOURCES.map(source).into()
    }

    /// β over a field, for an output that is one number.
    pub(super) fn weight_panels(&self, input: usize) -> Option<Vec<Panel>> {
        let layout = &self.inputs()[input];
        let kernel = self.kernel_of(&layout.name).ok()?;
        let values = field(
            &format!("β from {}", layout.name),
            layout,
            &kernel.values.row(0),
            Colours::Signed(largest(&kernel.values)),
        );
        Some(vec![values, field("Its standard error", layout, &kernel.sd.row(0), Colours::Sizes)])
    }
}
