"""How much a term counts: by its frequency in the text, and by what it says about the labels."""

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints
from fenlei.compute.jit import kernel, routine

_DAMPED = (1 + np.log(np.maximum(np.arange(1024), 1))).astype(np.float32)
_UNINFORMATIVE = 0.2
_IDF_POWER = 1 / 3


@routine
def damped(count: int) -> np.float32:
    """1 + ln(count), which stops growing at 1023."""
    return _DAMPED[min(np.uint64(count), np.uint64(len(_DAMPED) - 1))]


@routine
def lead_factor(lead: float, place: int) -> np.float32:
    """(1 + lead / (1 + place/100)) / (1 + 0.88·lead), for a text's distinct term at this place, counted from 0.

    A text tends to name its subject early. The divisor leaves a headline's terms at about 1.
    """
    boost = np.float32(100 * lead) / (np.float32(100) + np.float32(place))
    return (np.float32(1) + boost) * np.float32(1 / (1 + 0.88 * lead))


def concentration_weights(
    offsets: Array, columns: Ints, width: int, members: Array, member_offsets: Array
) -> tuple[Floats, Ints]:
    """Each column's weight and document frequency, for CSR rows and the rows that each label has.

    The weight is (0.2 + KL(labels | term ‖ labels) / H(labels)) · idf^⅓. A term's labels are smoothed
    by one document spread over all labels, and a label of n documents counts as √n, so that small labels are heard.
    The last weight, past the columns, is for a term that is yet unseen: that of one met once.
    """
    sizes = np.diff(member_offsets)
    priors = np.sqrt(sizes) / np.sqrt(sizes).sum()
    worths = priors * len(members) / np.maximum(sizes, 1)
    sums, masses, spreads = _label_sums(offsets, columns, width, members, member_offsets, priors, worths)

    used = sizes > 0
    once = np.log1p(worths[used] / priors[used]) * (worths[used] + priors[used])
    sums[-1], masses[-1] = np.average(once, weights=sizes[used]), 1
    divergences = np.maximum(sums / (masses + 1) - np.log1p(masses), 0)
    entropy = max(-(priors[used] * np.log(priors[used])).sum(), 0.1)
    idf = 1 + np.log(len(offsets) / np.clip(spreads, 1, len(offsets) - 1).astype(np.float32))
    weights = ((_UNINFORMATIVE + divergences / entropy) * idf**_IDF_POWER).astype(np.float32)
    weights[spreads == 0] = weights[-1]
    return weights, spreads[:-1]


@kernel
def _label_sums(
    offsets: Array, columns: Ints, width: int, members: Array, member_offsets: Array, priors: Array, worths: Array
) -> tuple[Floats, Floats, Ints]:
    """With m a column's worth-weighted documents in a label: Σ (m + prior)·ln(1 + m/prior), Σ m, and their count."""
    sums, masses = np.zeros(width + 1, np.float32), np.zeros(width + 1, np.float32)
    spreads, in_label = np.zeros(width + 1, np.int32), np.zeros(width, np.int32)
    met = np.empty(width + 1, np.int32)
    for label in range(len(priors)):
        met_count = 0
        for row in members[member_offsets[label] : member_offsets[label + 1]]:
            for column in columns[offsets[row] : offsets[row + 1]]:
                met[met_count] = column
                met_count += in_label[column] == 0
                in_label[column] += 1
        for column in met[:met_count]:
            mass = in_label[column] * worths[label]
            sums[column] += (mass + priors[label]) * np.log(np.float32(1 + mass / priors[label]))
            masses[column] += mass
            spreads[column] += in_label[column]
            in_label[column] = 0
    return sums, masses, spreads
