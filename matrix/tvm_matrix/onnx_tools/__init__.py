"""This package holds what we know of ONNX: its models, their inputs, and what they should return."""

import os

# Read when onnxruntime loads. Without it, its telemetry starts and leaves files behind.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
