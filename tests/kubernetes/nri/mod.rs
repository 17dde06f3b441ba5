//! `oslimits nri` under a stand-in runtime. The suite `kubelet-slow` has a real one.

mod copies;
mod pods;
mod protobuf;
mod protocol;
mod runtime;
