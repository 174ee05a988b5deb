//! A tungsten-arc pool under a dot-matrix laser: pool shapes, their dots, and camera images.
//!
//! ```
//! use meltpool_sim::gtaw::{Family, Flaws, Pool};
//! use meltpool_surface::{Rig, refine};
//!
//! let (rig, pool) = (Rig::default(), Pool::random(Family::Teardrop, 1));
//! let flaws = Flaws { missing: 0.15, ..Flaws::default() };
//! let dots: Vec<_> = flaws.observe(&rig, &pool, 1).iter().map(|dot| dot.at).collect();
//! let found = refine(&rig, &dots)?.shape.dimensions;
//! assert!(found.percent_errors(pool.shape()?.dimensions).width_x < 3.0);
//! # Ok::<(), meltpool_surface::Error>(())
//! ```

mod dots;
mod image;
mod lessons;
mod pool;
mod trial;

pub use dots::{Dot, Flaws};
pub use image::{DotImage, Weld};
pub use lessons::{lesson, published_cases};
pub use pool::{Family, Form, Pool};
pub use trial::{Accuracy, Trial};
