//! Tests of the command, as its users run it. Browser tests fail where a browser is missing.
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

mod anonymize;
mod bad_input;
mod batch;
mod bundlers;
mod check;
mod compatibility;
mod confirmed;
mod corpus;
mod debian;
mod doctor;
mod explore;
mod faults;
mod fix;
mod flows;
mod generated;
mod guards;
mod html;
mod ignoring;
mod install;
mod layers;
mod legacy;
mod libraries;
mod limits;
mod manual;
mod metamorphic;
mod network;
mod oddities;
mod output;
mod patterns;
mod portal;
mod sessions;
mod support;
mod terminal;
mod verify;
mod why;
