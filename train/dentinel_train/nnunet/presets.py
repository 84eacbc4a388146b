"""What is known of published models, as defaults for the command's options."""

from typing import Any

from .labels import BACKGROUND, TEETH

# After the structures come the teeth, three small canals, and each tooth's pulp.
TOTALSEGMENTATOR_TEETH = [*range(11), *TEETH, BACKGROUND, BACKGROUND, BACKGROUND, *TEETH]

PRESETS: dict[str, dict[str, Any]] = {
    "totalsegmentator-teeth": {
        "source": "https://github.com/wasserth/TotalSegmentator/releases/download/"
        "v2.5.0-weights/Dataset113_ToothFairy3.zip",
        "sha256": "cf28693eec49b7a8448e2ebf0a372da41855a099a26d52d1cffe15a3c7e4b740",
        "model": "__3d_lowres_high",
        "folds": ["0"],
        "orientation": "RAS",
        "labels": {str(index): label for index, label in enumerate(TOTALSEGMENTATOR_TEETH)},
        "name": "totalsegmentator-teeth",
        "version": "2.5.0",
        "licence": "Apache-2.0, as declared; its training data, ToothFairy3, is for non-commercial use only",
        "validation": "The model is TotalSegmentator's for teeth, trained on the real scans of ToothFairy3. "
        "Its use in this program has had no clinical validation.",
    }
}
