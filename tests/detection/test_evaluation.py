from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn import metrics

from leadline.core.targets import Target
from leadline.detection.evaluation import NOTHING, confuse, score, score_names, tabulate

LABELS = ("boulder", "drum", "tire")


def target(label, x, y=0.0, score=1.0, length=1.0, width=1.0, points=100):
    """Its length lies along x."""
    return Target("", label, score, x, y, 0.3, 0, length, width, 0.3, 90, points)


def random_lists(seed):
    rng = np.random.default_rng(seed)
    for _ in range(6):
        truth = [
            target(rng.choice(LABELS), *rng.uniform(0, 7, 2), 1, *rng.uniform(0.5, 1.5, 2))
            for _ in range(15)
        ]
        found = [
            replace(
                t,
                label=t.label if rng.random() < 0.8 else rng.choice(LABELS),
                x=t.x + rng.normal(0, 0.2),
                score=rng.random(),
            )
            for t in truth
            for _ in range(rng.choice([0, 1, 1, 1, 2]))
        ]
        yield found, truth


def as_coco(lists):
    rows = [(image, t) for image, targets in enumerate(lists) for t in targets]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(lists))],
        "categories": [{"id": number} for number in range(len(LABELS))],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": LABELS.index(t.label),
                "bbox": [t.x - t.length / 2, t.y - t.width / 2, t.length, t.width],
                "area": t.length * t.width,
                "iscrowd": 0,
                "score": t.score,
            }
            for number, (image, t) in enumerate(rows, start=1)
        ],
    }
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(4))
def test_curves_and_ap_agree_with_pycocotools(seed):
    lists = list(random_lists(seed))
    found, truth = map(as_coco, zip(*lists, strict=True))
    coco = COCOeval(truth, found, "bbox")
    coco.evaluate()
    coco.accumulate()
    for number, ours in enumerate(score(lists).values()):
        curve = coco.eval["precision"][0, :, number, 0, -1]
        assert 0.1 < ours.ap < 0.9
        assert ours.curve == pytest.approx(curve)
        assert ours.ap == pytest.approx(curve.mean())


@pytest.mark.parametrize("seed", range(4))
def test_the_confusion_matrix_tells_the_same_story_as_the_scores(seed):
    lists = list(random_lists(seed))
    confusion = confuse(lists)
    for label, ours in score(lists).items():
        true, given = (sum(n for pair, n in confusion.items() if pair[i] == label) for i in (0, 1))
        assert true == ours.truths
        assert confusion[label, label] == pytest.approx(ours.recall * true)
        assert confusion[label, label] == pytest.approx(ours.precision * given)


def test_the_papers_row_for_faster_rcnn_follows_from_its_counts():
    truth = [target("tire", 2 * x) for x in range(168)]
    found = truth[:161] + [target("tire", 2 * x, 5) for x in range(17)]
    tire = score([(found, truth)])["tire"]
    assert (tire.accuracy, tire.precision, tire.recall, tire.f1) == pytest.approx(
        (0.870, 0.905, 0.958, 0.930), abs=0.001
    )
    assert (tire.specificity, tire.errors) == (None, 24)
    assert "Specificity" not in tabulate({"tire": tire}, in_full=True)


def test_what_counts():
    truth = [
        target("tire", 0, points=10),  # found, but too faint to count
        target("tire", 5, points=0),  # never hit
        target("tire", 10, length=0, width=0, points=-1),  # a bare position, found
        target("tire", 15, points=-1),  # not counted by anyone, and taken for a drum
        target("tire", 20),  # found too doubtfully to be listed
    ]
    found = [
        target("tire", 0),
        target("tire", 10.4),
        target("drum", 15),
        target("tire", 20, 0, 0.1),
    ]
    tire = score([(found, truth)], listed_from=0.5)["tire"]
    assert (tire.truths, tire.precision, tire.recall) == (3, 1, 1 / 3)
    assert tire.ap == pytest.approx(2 / 3, abs=0.01)
    expected = {("tire", "tire"): 1, ("tire", "drum"): 1, ("tire", NOTHING): 1}
    assert confuse([(found, truth)], listed_from=0.5) == expected


def test_empty_lists():
    assert score([([], [])]) == {} == confuse([([], [])])
    assert score([([], [target("tire", 0)])])["tire"].ap == 0
    assert confuse([([target("tire", 0)], [])]) == {(NOTHING, "tire"): 1}


def test_classifier_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=200)
    odds = rng.random((200, 3)) + 0.4 * np.eye(3)[true]
    given, result = odds.argmax(axis=1), score_names([LABELS[n] for n in true], odds, LABELS)
    assert result.accuracy == metrics.accuracy_score(true, given)
    assert result.matrix()[1].tolist() == metrics.confusion_matrix(true, given).tolist()
    for number, ours in enumerate(result.scores.values()):
        pair = true == number, given == number
        theirs = metrics.precision_recall_fscore_support(*pair, average="binary")[:3]
        assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs)
        assert ours.specificity == pytest.approx(metrics.recall_score(*pair, pos_label=False))
        assert ours.accuracy == pytest.approx(metrics.accuracy_score(*pair))
