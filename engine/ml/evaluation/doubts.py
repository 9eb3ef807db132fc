"""Labels that a model which never saw them has reason to doubt."""

import numpy as np

from engine.ml.arrays import Floats, Ints


def doubtful_labels(labels: Ints, scores: Floats) -> Ints:
    """Rank the rows with doubtful labels, the worst first. `scores` must be out of fold.

    Confident learning (Northcutt et al., 2021) picks a label when another class scores higher than
    that class's own objects usually do. Those come first, and then the other disagreements.
    """
    from cleanlab.count import compute_confident_joint  # takes seconds to import
    from cleanlab.rank import get_label_quality_scores

    present, places = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.empty(0, int)
    among = scores[:, present] + 1e-12
    among /= among.sum(axis=1, keepdims=True)
    _, picked = compute_confident_joint(places, among, return_indices_of_off_diagonals=True)
    quality = get_label_quality_scores(places, among, method="normalized_margin")
    order = np.lexsort((quality, ~np.isin(np.arange(len(labels)), picked)))
    return np.asarray(order[among.argmax(axis=1)[order] != places[order]])
