"""What a reader of the volumes must be told."""

from collections.abc import Iterator

from leadline.change.differences.result import Change

_MOSTLY = 0.85  # of a survey's soundings


def notes(change: Change) -> Iterator[str]:
    """What was assumed or left out."""
    epochs = {"Before": change.before, "After": change.after}
    for (when, epoch), aside in zip(epochs.items(), change.comparison.counts[:, :2], strict=True):
        yield from (f"{when}: {note}" for note in epoch.points.notes)
        if aside.any():
            yield f"{when}: Left out {aside[0]:,} soundings on solids and {aside[1]:,} of noise."
    if unchecked := len(change.comparison.objects) - len(change.objects):
        yield (
            f"For {unchecked:,} of the solids, the other survey has too few soundings to show "
            "whether they came or went."
        )
    if change.overlap.merged > 1:
        yield f"Regions and volumes are found on squares of {change.overlap.cells.grid.cell:.4g} m."
    if offset := change.offset:
        yield (
            f"The vertical offset on stable ground is {offset.value:+z.3f} m ({offset.low:+z.3f} "
            f"to {offset.high:+z.3f}); it was {'' if change.offset_removed else 'not '}removed."
        )


def warnings(change: Change) -> Iterator[str]:
    """What may make the volumes mislead."""
    yield from _on_the_shift(change)
    offset = change.offset
    if offset is None:
        yield "Too little of the bed is stable to check the datum; state `datum_sigma=`."
    elif not (
        change.offset_removed or offset.holds(0) or abs(offset.value) < change.overlap.noise / 4
    ):
        yield (
            f"Most of the bed {'rose' if offset.value > 0 else 'fell'} by {abs(offset.value):.2g} "
            "m, which is in the volumes; if that is a datum error, give `remove_offset=True`."
        )
    yield from _on_coverage(change)


def _on_the_shift(change: Change) -> Iterator[str]:
    if not (shift := change.shift):
        return
    vector = f"{shift.distance:.2f} m towards {round(shift.bearing_deg) % 360}°"
    if change.shift_removed:
        yield (
            f"The later survey has a horizontal shift of {vector}, which was removed. If the bed "
            "itself moved or fell, give `remove_shift=False`."
        )
    elif shift.significant:
        yield (
            f"The bed's relief shows a horizontal shift of {vector}, which is in the volumes as "
            "moving sediment; if it is an error of position, give `remove_shift=True`."
        )


def _on_coverage(change: Change) -> Iterator[str]:
    overlap, epochs = change.overlap, {"earlier": change.before, "later": change.after}
    for (when, epoch), inside in zip(epochs.items(), change.comparison.counts[:, 2], strict=True):
        if inside < _MOSTLY * epoch.total and not epoch.scan:
            share = 1 - inside / epoch.total
            yield f"{share:.0%} of the {when} survey lies outside the other, and is not compared."
    if change.has_gaps:
        yield (
            f"{_area(change.unmeasured)} m² inside the surveys was not measured by both, "
            "and may have changed."
        )
    bridged = overlap.areas[(change.sign != 0) & ~overlap.seen].sum()
    if bridged > 0.01 * overlap.areas[change.sign != 0].sum():
        yield f"{_area(bridged)} m² of changed bed was not seen in one survey, and is interpolated."


def _area(area: float) -> str:
    return f"{area:,.0f}" if area >= 100 else f"{area:.3g}"
