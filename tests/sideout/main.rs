//! Sideout's behaviour, through the library, the commands and the window.
//! They are one test program because linking burn for each of several takes minutes.

#![allow(clippy::unwrap_used)]

mod attention;
mod baselines;
mod collective;
mod commands;
mod compare;
mod dataset;
mod demo;
#[cfg(target_os = "linux")]
mod desktop;
mod docs;
mod durability;
mod edits;
mod exchange;
mod fixtures;
mod gpu;
mod history;
mod kills;
mod metrics;
mod parity;
mod pixels;
mod readers;
mod real_data;
mod scoring;
mod support;
mod suspects;
mod team;
mod training;
mod weights;
mod window;
