"""Trains dentinel's built-in segmenter on simulated scans."""

import os

# ONNX Runtime reads this when its library loads; switching telemetry off later is too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
