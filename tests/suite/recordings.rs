//! Fits to one long recording, against systems whose response is known.

use crate::common::{
    Folder, assert_close, assert_refused, assert_within_errors, distance, on_threads, project_file,
};
use oplearn::fit::{Band, Extent, Model, Recording, SeriesFit, SeriesModel};
use oplearn::model::Oscillator;
use oplearn::ndarray::{Array1, Axis, s};
use oplearn::numerics::{Stream, Summary};
use oplearn::{files, normals, stream};

/// The noise's standard deviation. The oscillator's response to the usual force has about 1.1.
const NOISE: f64 = 0.1;

/// The squared error of a fit with so many parameters has the mean parameters · noise² / steps, and is a χ². This is
/// its mean and 4.5 of its standard deviations.
fn allowed(parameters: f64, noise: f64, steps: usize) -> f64 {
    (parameters + 4.5 * (2.0 * parameters).sqrt()) * noise * noise / steps as f64
}

fn mean_square(a: &Array1<f64>, b: &Array1<f64>, from: usize) -> f64 {
    (a - b).slice(s![from..]).pow2().mean().unwrap()
}

/// A force and its response, cut from a longer run so that they do not start at rest.
fn running(rig: Oscillator, steps: usize, rng: &mut Stream) -> [Array1<f64>; 2] {
    let force = Oscillator::force(steps + 500, 0.5, rng);
    [&force, &rig.respond(&force)].map(|own| own.slice(s![500..]).to_owned())
}

fn of(force: &Array1<f64>) -> Recording {
    Recording::new(0.02, "s").input("force", force.clone())
}

fn fitted(force: &Array1<f64>, shift: &Array1<f64>) -> SeriesFit {
    of(force).output("shift", shift.clone()).fit().unwrap().remove(0)
}

fn noisy(clean: &Array1<f64>, rng: &mut Stream) -> Array1<f64> {
    clean + NOISE * normals(clean.len(), rng)
}

fn summed(values: &Array1<f64>) -> Array1<f64> {
    let mut sums = values.clone();
    sums.accumulate_axis_inplace(Axis(0), |last, own| *own += last);
    sums
}

/// The mean squared error on a new run, once its start is forgotten.
fn error(model: &SeriesModel, rig: Oscillator) -> f64 {
    let [force, shift] = running(rig, 3000, &mut stream(99));
    mean_square(&model.simulate(&of(&force)).unwrap(), &shift, 500)
}

#[test]
fn a_resonance_and_its_dead_time_are_learnt_as_if_their_form_were_known() {
    for delay in [0, 5, 120] {
        let (rig, rng) = (Oscillator { delay, ..Oscillator::default() }, &mut stream(1));
        let [force, shift] = running(rig, 2000, rng);
        let SeriesFit { model, assessment } = fitted(&force, &noisy(&shift, rng));
        // Two poles, their weights, an instant term and a level; and as much again for not knowing the order.
        assert!(error(&model, rig) < allowed(12.0, NOISE, 2000), "{delay}");
        assert_within_errors(model.noise_std(), NOISE, NOISE / (2.0 * assessment.held_out as f64).sqrt());
        assert_within_errors(
            assessment.pointwise_coverage,
            0.95,
            (0.95 * 0.05 / assessment.held_out as f64).sqrt(),
        );

        let gains = model.frequency_response("force").unwrap();
        assert_close(gains.last().unwrap().frequency, 25.0, 1e-12);
        for own in gains.iter().filter(|own| own.frequency < 5.0) {
            let (gain, phase) = rig.gain(own.frequency);
            assert_within_errors(own.gain, gain, own.gain_sd);
            assert_within_errors(own.phase, phase, own.phase_sd);
            assert!(own.gain_sd < 0.1 * gain);
        }
        let lags = model.impulse_response("force").unwrap();
        let pulse = rig.respond(&Array1::from_shape_fn(lags.len(), |lag| f64::from(lag == 0))) / rig.step;
        assert!(distance(&Array1::from_iter(lags.iter().map(|own| own.impulse)), &pulse) < 0.02);
        assert_eq!(lags[7].lag, 0.14);
        assert_within_errors(lags.last().unwrap().step, pulse.sum() * rig.step, lags.last().unwrap().step_sd);
    }
}

#[test]
fn units_and_threads_change_nothing_and_each_input_gets_its_own_response() {
    let (rig, rng) = (Oscillator::default(), &mut stream(2));
    let ([force, shift], valve) = (running(rig, 1500, rng), normals(1500, rng));
    let shift = noisy(&(shift - 0.5 * &valve), rng);
    let fit = |unit: f64, offset: f64| {
        let recording = of(&(&force * unit + offset))
            .input("valve", &valve / unit)
            .output("shift", &shift * unit - offset);
        let model = recording.fit().unwrap().remove(0).model;
        (model.simulate(&recording).unwrap(), model.impulse_response("valve").unwrap()[0])
    };
    let ((plain, instant), (scaled, _)) = (on_threads(1, || fit(1.0, 0.0)), fit(1e4, 1e6));
    assert_eq!(plain, on_threads(3, || fit(1.0, 0.0)).0);
    assert!(distance(&((scaled + 1e6) / 1e4), &plain) < 1e-6);
    assert_within_errors(instant.step, -0.5, NOISE / 1500f64.sqrt());
}

#[test]
fn the_band_is_wide_while_the_start_is_unknown_and_after_a_gap() {
    let (rig, rng) = (Oscillator::default(), &mut stream(3));
    let [force, shift] = running(rig, 2000, rng);
    let model = fitted(&force, &noisy(&shift, rng)).model;
    let (mut at_start, mut in_gap) = (Vec::new(), Vec::new());
    for _ in 0..100 {
        let [mut force, shift] = running(rig, 600, rng);
        force.slice_mut(s![500..520]).fill(f64::NAN);
        let band = model.simulate_with_band(&of(&force), Band::Mean, Extent::Pointwise, 0.95).unwrap();
        let score =
            |step: usize| (shift[step] - band.mean[step]) / (band.upper[step] - band.mean[step]) * 1.96;
        at_start.push(score(20));
        in_gap.push(score(530));
        assert!(band.upper[450] - band.lower[450] < 0.03 * (band.upper[0] - band.lower[0]));
    }
    // Both doubts are rough, so they may be twice too large, but not too small.
    for scores in [at_start, in_gap] {
        let size = Summary::of(scores.iter().map(|score| score * score));
        assert!(size.mean > 0.25 && size.mean < 1.0 + 4.5 * (2.0f64 / 100.0).sqrt(), "{size:?}");
    }
    // The training run itself is recognised, and starts from its own state.
    let start = (model.simulate(&of(&force)).unwrap() - &shift).slice(s![10..60]).pow2().mean().unwrap();
    assert!(start < allowed(6.0, NOISE, 50), "{start}");
}

#[test]
fn short_runs_each_have_their_own_state() {
    let (rig, rng, lengths) = (Oscillator::default(), &mut stream(4), [150, 400, 90, 260, 300, 200, 600]);
    let runs = lengths.map(|steps| running(rig, steps, rng));
    let [force, shift] = [0, 1].map(|side| Array1::from_iter(runs.iter().flat_map(|run| run[side].clone())));
    let recording = of(&force).output("shift", noisy(&shift, rng));
    let [apart, joined] =
        [recording.clone().runs(lengths), recording].map(|own| error(&own.fit().unwrap()[0].model, rig));
    assert!(apart < allowed(12.0, NOISE, 1500) && joined > 10.0 * apart, "{apart} {joined}");
}

#[test]
fn gaps_seldom_readings_and_spikes_cost_only_what_is_lost() {
    let (rig, rng) = (Oscillator::default(), &mut stream(5));
    let [force, shift] = running(rig, 4000, rng);
    let shift = noisy(&shift, rng);
    let seldom = &shift + normals(4000, rng).mapv(|draw: f64| if draw > 1.28 { 0.0 } else { f64::NAN });
    assert!(error(&fitted(&force, &seldom).model, rig) < allowed(12.0, NOISE, 400));

    let (mut holed, mut spiked) = (force.clone(), shift.clone());
    holed.slice_mut(s![1000..1400]).fill(f64::NAN);
    (holed[2500], spiked[3000]) = (300.0, -80.0);
    let SeriesFit { model, assessment } = fitted(&holed, &spiked);
    assert_eq!(
        Vec::from_iter(assessment.spikes.iter().map(|own| (&*own.signal, own.step))),
        [("force", 2500), ("shift", 3000)]
    );
    assert!(assessment.left_out > 400 && error(&model, rig) < allowed(12.0, NOISE, 3000));

    // A real blow is no spike, though the output has it at once.
    let mut struck = force.clone();
    struck[2000] = 100.0;
    assert_eq!(fitted(&struck, &noisy(&(2.0 * &struck), rng)).assessment.spikes, []);
}

#[test]
fn held_out_errors_are_those_of_a_simulation() {
    let (rig, rng) = (Oscillator::default(), &mut stream(6));
    // One step ahead, this noise would be a twentieth of its variance.
    let ([force, shift], drift) = (running(rig, 6000, rng), 0.5 * Oscillator::force(6000, 0.975, rng));
    let SeriesFit { model, assessment } = fitted(&force, &(shift + drift));
    assert_within_errors(model.noise_std(), 0.5, 0.5 / (assessment.held_out as f64 * 0.025 * 2.0).sqrt());
    assert!(assessment.folds == 2 && assessment.correlation_length > 20.0);

    for steps in [100, 300, 1000, 3000].repeat(3) {
        let mut walk = || summed(&normals(steps, rng));
        let assessment = fitted(&walk(), &walk()).assessment;
        assert!(assessment.error > 0.95 && !assessment.depends, "{steps}: {}", assessment.error);
    }
}

#[test]
fn an_integrator_goes_on_and_its_level_stays_in_doubt() {
    let rng = &mut stream(7);
    for offset in [0.0, 1.0] {
        let [old, new] = [(); 2].map(|()| normals(2000, rng) + offset);
        let model = fitted(&old, &noisy(&summed(&old), rng)).model;
        let band = model.simulate_with_band(&of(&new), Band::Mean, Extent::Pointwise, 0.95).unwrap();
        // The slowest wave loses a hundredth over the recording.
        assert!(distance(&band.mean, &summed(&new)) < 0.02, "{offset}");
        assert!(band.upper[1999] - band.lower[1999] > 3.0 * summed(&old).std(0.0));
    }
}

#[test]
fn inputs_that_teach_nothing_are_named() {
    let (rig, rng) = (Oscillator::default(), &mut stream(8));
    let ([force, shift], [new, truth]) = (running(rig, 1000, rng), running(rig, 1000, rng));
    let (shift, level) = (noisy(&shift, rng), Array1::from_elem(1000, 7.0));
    assert_refused(of(&level).output("shift", shift.clone()).fit(), &["`force` is constant"]);
    assert_refused(of(&force).output("shift", level.clone()).fit(), &["`shift` is constant"]);

    let fit = of(&force)
        .input("twin", force.clone())
        .input("level", level.clone())
        .output("shift", shift)
        .fit()
        .unwrap()
        .remove(0);
    assert_eq!(
        (&*fit.assessment.constant, &*fit.assessment.alike),
        (&["level".into()][..], &[["force".into(), "twin".into()]][..])
    );
    let band = |twin: &Array1<f64>| {
        let recording = of(&new).input("twin", twin.clone()).input("level", level.clone());
        fit.model.simulate_with_band(&recording, Band::Mean, Extent::Pointwise, 0.95).unwrap()
    };
    assert!(
        mean_square(&band(&new).mean.into_dimensionality().unwrap(), &truth, 400)
            < allowed(12.0, NOISE, 1000)
    );
    assert!(band(&force).coverage(&truth) > 0.9);
    let [own, twin] = ["force", "twin"].map(|name| fit.model.lags(name, 50).unwrap());
    assert!(own.iter().zip(&twin).all(|(own, twin)| (own.step - twin.step).abs() <= 1e-3 * own.step_sd));

    let wave = Array1::from_shape_fn(1000, |step| (step as f64 * 0.3).sin());
    let lacking = &fitted(&wave, &noisy(&rig.respond(&wave), rng)).assessment.excitation[0].unexcited;
    assert!(
        lacking.last().is_some_and(|&[low, high]| (2.5..5.0).contains(&low) && high == 25.0),
        "{lacking:?}"
    );
}

#[test]
fn a_step_test_gives_its_gain_and_its_lag() {
    let step = Array1::from_shape_fn(400, |step| if step < 20 { 5.0 } else { 7.0 });
    let rise = |lag: f64| 3.0 * (1.0 - (-(lag - 25.0).max(0.0) / 50.0).exp());
    for seed in 0..4 {
        let clean = Array1::from_shape_fn(400, |step| 20.0 + 2.0 * rise(step as f64 - 20.0));
        let SeriesFit { model, assessment } = fitted(&step, &noisy(&clean, &mut stream(seed)));
        assert!(assessment.at_rest && assessment.designed);
        let lags = model.lags("force", 380).unwrap();
        let [found, wanted] = [
            Array1::from_iter(lags.iter().map(|own| own.step)),
            (0..380).map(|lag| rise(lag.into())).collect(),
        ];
        // The level before the step rests on 45 values, and the shape on all.
        assert!(
            mean_square(&found, &wanted, 0) < allowed(1.0, NOISE / 2.0, 45) + allowed(12.0, NOISE / 2.0, 400)
        );
    }
}

#[test]
fn a_long_recording_is_searched_in_part_and_fitted_whole_and_the_forecast_holds() {
    let (rig, rng) = (Oscillator::default(), &mut stream(9));
    let [force, shift] = running(rig, 160_000, rng);
    let (shift, part) = (noisy(&shift, rng), s![..2500]);
    let (long, short) =
        (fitted(&force, &shift), fitted(&force.slice(part).to_owned(), &shift.slice(part).to_owned()).model);
    assert!(long.assessment.folds == 1 && error(&long.model, rig) < allowed(12.0, NOISE, 160_000));
    let (foretold, found) = (short.outlook()[6], long.model.outlook()[0]);
    assert_eq!([foretold.n, found.n], [160_000; 2]);
    assert!((foretold.noise_free_range[0]..foretold.noise_free_range[1]).contains(&found.noise_free_error));
    assert_eq!(short.plan_noise_free(foretold.noise_free_error * 1.000001).unwrap().answer.n, Some(160_000));
    assert_eq!(short.plan(0.1 * found.error).unwrap().answer.n, None);
}

#[test]
fn a_saved_model_simulates_as_it_did_and_as_its_kernel_says() {
    let path = |name: &str| project_file(&format!("tests/fixtures/version-3-series{name}"));
    let answer =
        |name: &str| Array1::from_iter(files::read(path(&format!("-answers.npz:{name}"))).unwrap().values);
    let (loaded, folder, force) =
        (SeriesModel::load_all(path(".npz")).unwrap().remove(0), Folder::new(), answer("force"));
    loaded.save(folder.path("model.npz")).unwrap();
    for model in [&loaded, &SeriesModel::load_all(folder.path("model.npz")).unwrap()[0]] {
        let band = model.simulate_with_band(&of(&force), Band::Observation, Extent::Pointwise, 0.95).unwrap();
        assert!(
            distance(&band.mean, &answer("mean")) < 1e-10 && distance(&band.upper, &answer("upper")) < 1e-10
        );
    }
    let (kernel, last) = (loaded.kernel_of("force", 400).unwrap(), force.len() - 1);
    let integral =
        (kernel.values.row(0).to_owned() * kernel.input.weights()).dot(&force.slice(s![last - 399..;-1]));
    assert_close(loaded.intercept(400).values[0] + integral, answer("mean")[last], 1e-3);

    assert_refused(Model::load(path(".npz")), &["of a recording"]);
    assert_refused(
        loaded.simulate(&Recording::new(0.01, "s").input("force", force.clone())),
        &["step of 0.01", "0.02"],
    );
    assert_refused(
        loaded.simulate(&Recording::new(0.02, "s").input("load", force.clone())),
        &["lacks", "`force`"],
    );
    assert_refused(loaded.simulate(&of(&force).runs([3, 4])), &["7 steps in all"]);
    assert_refused(of(&force).output("shift", [1.0, 2.0]).fit(), &["`shift` has 2 steps"]);
}

/// The response is 0, 1, 0.5 under a noise of 0.03, and in one fold two searches for poles find nothing.
#[test]
fn a_search_that_goes_astray_in_one_fold_does_not_spoil_the_held_out_error() {
    let rows = crate::common::records(project_file("tests/fixtures/two_runs.csv"));
    let [force, shift] = ["u", "y"].map(|name| Array1::from_iter(rows.iter().map(|row| row.number(name))));
    let recording = of(&force).output("shift", shift.clone()).runs([200, 200]);
    let assessment = recording.fit().unwrap().remove(0).assessment;
    assert!(assessment.scores.iter().any(|score| score.error > 0.1));
    let floor = 0.03f64.powi(2) / shift.var(0.0);
    assert_within_errors(assessment.error, floor, floor * (2.0 / assessment.held_out as f64).sqrt());
}
