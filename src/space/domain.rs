//! The points at which functions are sampled.

use crate::store::{Loaded, Reader, Store};

/// An even grid of one to three axes, whose points are counted in row-major order. A single value is a grid of one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Domain {
    shape: Vec<usize>,
}

impl Domain {
    pub fn grid(shape: &[usize]) -> Self {
        Self { shape: shape.to_vec() }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn points(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_curve(&self) -> bool {
        self.shape.len() == 1
    }

    /// Every line of points along an axis, as its first point, its stride and its length.
    pub fn lines(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.shape.iter().enumerate().flat_map(|(axis, &length)| {
            let stride: usize = self.shape[axis + 1..].iter().product();
            let first = move |line: usize| line / stride * stride * length + line % stride;
            (0..self.points() / length).map(move |line| (first(line), stride, length))
        })
    }

    /// The points next to each, along the axes.
    pub fn neighbours(&self) -> Vec<Vec<usize>> {
        let mut neighbours = vec![Vec::new(); self.points()];
        for (first, stride, length) in self.lines() {
            for point in (1..length).map(|step| first + step * stride) {
                neighbours[point].push(point - stride);
                neighbours[point - stride].push(point);
            }
        }
        neighbours
    }

    /// A point's index along each axis.
    pub fn indices(&self, mut point: usize) -> [usize; 3] {
        let mut indices = [0; 3];
        for (axis, length) in self.shape.iter().enumerate().rev() {
            (indices[axis], point) = (point % length, point / length);
        }
        indices
    }

    pub fn save(&self) -> Store {
        Store::default().text("domain", "grid").indices("shape", &self.shape)
    }

    pub fn load(reader: &Reader) -> Loaded<Self> {
        reader.choice("domain", &["grid"], |kind| kind)?;
        let shape = reader.indices("shape", u32::MAX as usize)?;
        let points = shape.iter().map(|&length| length as f64).product::<f64>();
        let is_sound = (1..=3).contains(&shape.len()) && (1.0..u32::MAX.into()).contains(&points);
        if is_sound { Ok(Self { shape }) } else { Err(reader.damaged("shape")) }
    }
}
