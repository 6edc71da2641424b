"""What a target's measured size allows it to be called."""

from dataclasses import replace

from leadline.core.targets import MAY_BE_ARTEFACT, Target

SIZES = {
    "tire": (0.3, 3.2, 0.1),
    "drum": (0.3, 1.8, 0.2),
    "pipe": (0.6, float("inf"), 0.05),
    "block": (0.2, 3.0, 0.1),
    "anchor": (0.4, 4.0, 0.15),
    "bicycle": (0.9, 2.8, 0.15),
}
"""The least and greatest length, and the least width, in metres and with room for error."""
TALLEST = 1.35  # a round thing taller than this, and than it is wide, is the stump of a pile
STRIPE_LENGTH, SLENDERNESS = 2.5, 12  # metres, and times its width
ONE_SOUNDING, RIB_HEIGHT = 0.05, 0.3  # metres wide, or high


def is_possible(label: str, target: Target) -> bool:
    """A label that a user has taught may have any size."""
    shortest, longest, narrowest = SIZES.get(label, (0, float("inf"), 0))
    is_stump = label in ("tire", "drum") and target.height > max(TALLEST, 1.2 * target.length)
    return shortest <= target.length <= longest and target.width >= narrowest and not is_stump


def marked_if_artefact(target: Target) -> Target:
    """A bad ping or beam, the boat's motion and a step between lines draw long, thin things.

    So does a cable or the top of a sheet pile, and so the target stays in the list.
    """
    is_line = target.length >= max(STRIPE_LENGTH, SLENDERNESS * target.width)
    is_slight = target.width < ONE_SOUNDING or target.height < RIB_HEIGHT
    if target.label == "unknown" and is_line and is_slight:
        return replace(target, remark=MAY_BE_ARTEFACT, score=target.score / 2)
    return target
