"""Finds, validates and freezes cases, and computes the oracle's outputs."""

import os

# Read when onnxruntime loads. Without it, its telemetry starts and leaves files behind.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
