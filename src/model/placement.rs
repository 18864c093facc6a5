//! When `--device auto` moves a model to the GPU, and when it moves it back.

use std::time::Duration;

/// A GPU takes up to a second and a half to start, so it is tried only where twice that is still to be spent.
const WORTH_STARTING: Duration = Duration::from_secs(3);
/// The GPU's first run also loads its kernels, so it is judged by the ones after that.
const TRIAL_RUNS: u32 = 4;

#[derive(Debug, PartialEq)]
pub(super) enum Placement {
    Cpu {
        pace: Pace,
    },
    /// The GPU has to beat the CPU's pace.
    Trial {
        to_beat: Pace,
        pace: Pace,
        runs: u32,
    },
    Gpu,
    /// There is no GPU, or it was slower, or it failed.
    CpuForGood,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Pace {
    functions: usize,
    time: Duration,
}

impl Placement {
    pub fn is_on_gpu(&self) -> bool {
        matches!(self, Self::Trial { .. } | Self::Gpu)
    }

    /// Takes note that `left` times the work so far is still to come.
    pub fn forecast(&mut self, left: f32) {
        if let Self::Cpu { pace } = *self
            && pace.time.as_secs_f32() * left >= WORTH_STARTING.as_secs_f32()
        {
            *self = Self::Trial { to_beat: pace, pace: Pace::default(), runs: 0 };
        }
    }

    pub fn record(&mut self, functions: usize, time: Duration) {
        let add = |pace: &mut Pace| *pace = Pace { functions: pace.functions + functions, time: pace.time + time };
        match self {
            Self::Cpu { pace } => add(pace),
            Self::Trial { to_beat, pace, runs } => {
                if std::mem::replace(runs, *runs + 1) > 0 {
                    add(pace);
                }
                if *runs == TRIAL_RUNS {
                    let each = |pace: &Pace| pace.time.as_secs_f64() / pace.functions.max(1) as f64;
                    *self = if each(pace) < each(to_beat) { Self::Gpu } else { Self::CpuForGood };
                }
            }
            Self::Gpu | Self::CpuForGood => {}
        }
    }
}

#[test]
fn the_gpu_is_tried_for_long_work_and_kept_only_if_it_is_faster() {
    let after = |left: f32, gpu_milliseconds: u64| {
        let mut placement = Placement::Cpu { pace: Pace::default() };
        placement.record(1_000, Duration::from_millis(100));
        placement.forecast(left);
        let was_tried = placement.is_on_gpu();
        for milliseconds in [1_500, gpu_milliseconds, gpu_milliseconds, gpu_milliseconds] {
            placement.record(1_000, Duration::from_millis(milliseconds));
        }
        (was_tried, placement.is_on_gpu())
    };
    assert_eq!([after(10.0, 5), after(50.0, 5), after(50.0, 150)], [(false, false), (true, true), (true, false)]);
}
