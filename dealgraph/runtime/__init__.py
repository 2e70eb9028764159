"""This package runs work in parallel, reports progress, handles interrupts, and finds optional parts and models."""
