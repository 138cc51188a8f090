//! The Java virtual machine.
