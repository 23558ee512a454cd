//! `oplearn example`.

use crate::{arguments, terminal};
use oplearn::model::{Darcy, Example, with_noise};
use oplearn::ndarray::{Axis, s};
use oplearn::{Error, Result, files, stream};

pub fn run(arguments: &arguments::Example) -> Result<()> {
    let folder = &arguments.folder;
    let (inputs, outputs) = Example::Diffusion.pairs(45, 64, 0.05, &mut stream(1))?;
    let mut written =
        vec![(folder.join("study.toml"), include_bytes!("../../templates/example.toml").to_vec())];
    for (name, functions) in [
        ("x.csv", inputs.slice(s![..40, ..])),
        ("y.csv", outputs.slice(s![..40, ..])),
        ("new.csv", inputs.slice(s![40.., ..])),
    ] {
        written.push((folder.join(name), files::encode(name.as_ref(), &functions, &[])?));
    }
    let rng = &mut stream(1);
    let forcings = Darcy::forcings(35, &[24, 24], rng)?;
    let (old, new) = forcings.view().split_at(Axis(0), 30);
    let pressures = with_noise(&Darcy { contrast: 1.0 }.apply(&old)?, 0.05, rng);
    for (name, images) in [("forcing.npy", old), ("pressure.npy", pressures.view()), ("new_forcing.npy", new)]
    {
        written.push((folder.join(name), files::encode(name.as_ref(), &images, &[])?));
    }
    if let Some((path, _)) =
        written.iter().find(|(path, bytes)| path.exists() && std::fs::read(path).ok().as_ref() != Some(bytes))
    {
        return Err(Error::file(path, "a different file is already here; choose another folder"));
    }
    files::write_together(&written)?;
    let [study, x, y, new, forcing, pressure, new_forcing] =
        [0, 1, 2, 3, 4, 5, 6].map(|index| written[index].0.display());
    terminal::say(format!(
        "Wrote a study file, and simulated forcings and noisy solutions of a diffusion equation, as curves and as images. Try:\n  oplearn study {study}\n  \
         oplearn fit {x} {y}\n  oplearn predict out/fit/model.npz {new} --out out/predicted.csv\n  \
         oplearn fit {forcing} {pressure} --out out/images\n  \
         oplearn predict out/images/model.npz {new_forcing} --at 96x96 --out out/pressure.npy"
    ))
}
