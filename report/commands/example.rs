//! `oplearn example`.

use crate::model::{Darcy, Example, Oscillator, with_noise};
use crate::report::{arguments, terminal};
use crate::{Error, Result, files, stream};
use ndarray::{Axis, s};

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
    let (rig, rng) = (Oscillator::default(), &mut stream(1));
    let (force, new_force) = (Oscillator::force(2000, 0.5, rng), Oscillator::force(500, 0.5, rng));
    let shift = with_noise(&rig.respond(&force), 0.1, rng);
    let time = |step: usize| step as f64 * rig.step;
    let rows = String::from_iter(
        (0..force.len()).map(|step| format!("{:.2},{:.4},{:.4}\n", time(step), force[step], shift[step])),
    );
    let new_rows = String::from_iter(
        new_force.iter().enumerate().map(|(step, force)| format!("{:.2},{force:.4}\n", time(step))),
    );
    written.push((folder.join("recording.csv"), format!("time_s,force,shift\n{rows}").into()));
    written.push((folder.join("new_force.csv"), format!("time_s,force\n{new_rows}").into()));
    if let Some((path, _)) =
        written.iter().find(|(path, bytes)| path.exists() && std::fs::read(path).ok().as_ref() != Some(bytes))
    {
        return Err(Error::file(path, "a different file is already here; choose another folder"));
    }
    files::write_together(&written)?;
    let [study, x, y, new, forcing, pressure, new_forcing, recording, new_force] =
        std::array::from_fn(|index| written[index].0.display());
    terminal::say(format!(
        "Wrote a study file, simulated forcings and noisy solutions of a diffusion equation as curves and as images, and \
         a recording of a mass on a spring. Try:\n  oplearn study {study}\n  \
         oplearn fit {x} {y}\n  oplearn predict out/fit/model.npz {new} --out out/predicted.csv\n  \
         oplearn fit {forcing} {pressure} --out out/images\n  \
         oplearn predict out/images/model.npz {new_forcing} --at 96x96 --out out/pressure.npy\n  \
         oplearn fit {recording}:force {recording}:shift --series --out out/series\n  \
         oplearn predict out/series/model.npz {new_force} --out out/shift.csv"
    ))
}
