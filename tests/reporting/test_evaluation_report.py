import json

import numpy as np

from leadline.detection.evaluation import score_names
from leadline.reporting.evaluation import write_evaluation


def test_a_label_with_no_objects_has_no_score(tmp_path, check_report):
    labels = ["tire", "drum", "pipe"]
    odds = np.eye(3)[[0, 0, 0, 2, 1, 1]]
    write_evaluation(score_names(["tire"] * 4 + ["drum"] * 2, odds, labels), tmp_path)
    scores = json.loads((tmp_path / "scores.json").read_text())["labels"]
    assert (scores["pipe"]["f1"], scores["pipe"]["errors"]) == (None, 1)
    assert scores["tire"]["recall"] == 0.75
    text = check_report(tmp_path / "evaluation.html")
    assert "right label to 5 of 6 objects" in text and "tire, its weakest label" in text
    assert "pipe 0 n/a n/a" in text and "0.000" not in text and "wrongly once" in text
