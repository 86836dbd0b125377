//! The deep_think scratchpad tool and its trace.
