//! A mesh as pixels, seen along the axis on which it is thinnest. Of a solid, only the far half is drawn.

use crate::fit::Mesh;
use crate::numerics::nearest::{Point, centroid, extents};
use ndarray::{Array2, ArrayView1};

/// The pixels along each side: one and a half for each point of a panel.
const SIDE: usize = 330;
/// With more triangles than this, their sides would hide the colours.
const OUTLINED: usize = 4000;

/// What one pixel shows: some nodes, each with its share.
#[derive(Clone, Copy)]
struct Pixel {
    depth: f64,
    shares: [(usize, f64); 3],
    is_edge: bool,
}

pub(super) struct Raster {
    pixels: Array2<Option<Pixel>>,
    /// The coordinate along the horizontal and the vertical side, and its ends.
    pub sides: [(usize, [f64; 2]); 2],
}

impl Raster {
    pub fn new(mesh: &Mesh) -> Self {
        let (nodes, dimension) = (mesh.nodes(), mesh.laplacian().dimension);
        let extents = extents(nodes.iter().copied());
        let (lengths, middles) =
            (extents.map(|[low, high]| high - low), extents.map(|[low, high]| low.midpoint(high)));
        let depth = depth_axis(mesh);
        let [across, up] = [[1, 2], [0, 2], [0, 1]][depth];
        let half = 0.52 * lengths[across].max(lengths[up]);
        let pixel = |node: &Point, axis: usize| (node[axis] - middles[axis]) / half * SIDE as f64 / 2.0;
        let place = |node: &Point| {
            [SIDE as f64 / 2.0 + pixel(node, across), SIDE as f64 / 2.0 - pixel(node, up), pixel(node, depth)]
        };
        let places = Vec::from_iter(nodes.iter().map(place));
        let is_shown =
            |corners: &[usize]| dimension < 3 || centroid(corners.iter().map(|&node| places[node]))[2] <= 0.0;

        let sides = [across, up].map(|axis| (axis, [middles[axis] - half, middles[axis] + half]));
        let (mut raster, cells) =
            (Self { pixels: Array2::from_elem((SIDE, SIDE), None), sides }, mesh.cells());
        if cells.ncols() < 3 {
            for node in (0..nodes.len()).filter(|&node| is_shown(&[node])) {
                let radius =
                    0.7 * mesh.weights()[node].powf(1.0 / dimension as f64) / half * SIDE as f64 / 2.0;
                raster.disc(node, places[node], radius.max(3.0));
            }
        }
        let faces = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]];
        for cell in cells.rows().into_iter().map(|cell| cell.to_vec()).filter(|cell| is_shown(cell)) {
            for face in faces.iter().filter(|face| face[2] < cell.len()) {
                let corners = face.map(|corner| (cell[corner], places[cell[corner]]));
                raster.triangle(corners, cells.nrows() <= OUTLINED * if dimension == 3 { 25 } else { 1 });
            }
        }
        raster
    }

    /// The values at the pixels, with NaN where there is no mesh, and whether each is on the side of a cell.
    pub fn paint(&self, values: ArrayView1<f64>) -> (Array2<f64>, Array2<bool>) {
        let value = |pixel: Pixel| pixel.shares.iter().map(|&(node, share)| share * values[node]).sum();
        (
            self.pixels.mapv(|own| own.map_or(f64::NAN, value)),
            self.pixels.mapv(|own| own.is_some_and(|own| own.is_edge)),
        )
    }

    fn disc(&mut self, node: usize, [x, y, depth]: Point, radius: f64) {
        self.cover([[x - radius, x + radius], [y - radius, y + radius]], |at| {
            let distance = (at[0] - x).hypot(at[1] - y);
            let shares = [(node, 1.0), (node, 0.0), (node, 0.0)];
            (distance <= radius).then_some(Pixel { depth: depth - distance, shares, is_edge: false })
        });
    }

    fn triangle(&mut self, corners: [(usize, Point); 3], is_outlined: bool) {
        let [across, down, _] = extents(corners.iter().map(|corner| corner.1));
        let opposite = |corner: usize| [1, 2].map(|step| corners[(corner + step) % 3].1);
        self.cover([across, down], |at| {
            let area = |[a, b]: [Point; 2]| (a[0] - at[0]) * (b[1] - at[1]) - (a[1] - at[1]) * (b[0] - at[0]);
            let areas = [0, 1, 2].map(|corner| area(opposite(corner)));
            let shares =
                [0, 1, 2].map(|corner| (corners[corner].0, areas[corner] / areas.iter().sum::<f64>()));
            let is_near = |corner: usize| {
                let [a, b] = opposite(corner);
                areas[corner].abs() < 0.45 * (a[0] - b[0]).hypot(a[1] - b[1])
            };
            shares.iter().all(|share| share.1 >= -1e-9).then(|| Pixel {
                depth: (0..3).map(|corner| shares[corner].1 * corners[corner].1[2]).sum(),
                is_edge: is_outlined && (0..3).any(is_near),
                shares,
            })
        });
    }

    /// Puts a `shape` within a box over what lies behind it.
    fn cover(&mut self, bounds: [[f64; 2]; 2], shape: impl Fn([f64; 2]) -> Option<Pixel>) {
        let [columns, rows] = bounds.map(|[low, high]| low as usize..SIDE.min(high as usize + 1));
        for (row, column) in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
            let (new, old) =
                (shape([column as f64 + 0.5, row as f64 + 0.5]), &mut self.pixels[[row, column]]);
            *old = new.filter(|new| old.is_none_or(|old| new.depth > old.depth)).or(*old);
        }
    }
}

/// The axis along which a mesh is seen.
pub(super) fn depth_axis(mesh: &Mesh) -> usize {
    let lengths = extents(mesh.nodes().into_iter()).map(|[low, high]| high - low);
    (0..3).rev().min_by(|&a, &b| lengths[a].total_cmp(&lengths[b])).expect("three axes")
}
