"""The three observations that keep the problem, and change how the solver is given it."""

from importlib.util import find_spec

import numpy as np

from orders.fitting.fits import Feed, FitFailed, NotFinite
from orders.fitting.settings import is_function, parameters_of
from orders.observations.subject import Subject
from orders.observations.trials import LAYOUTS, Trial

FED = ("sparse-input", "sample-weights", "second-fit")


def feed_of(trial: Trial) -> Feed:
    if trial.earlier_X is None or trial.earlier_y is None:
        return Feed(trial.layout, trial.sample_weight)
    return Feed(earlier=(trial.earlier_X, trial.earlier_y))


def plain_data(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """The same problem with no feed: a whole-number weight is that many copies of its row."""
    if trial.sample_weight is None:
        return trial.X, trial.y
    counts = trial.sample_weight.astype(int)
    return trial.X.repeat(counts, axis=0), trial.y.repeat(counts, axis=0)


def accepted_layouts(subject: Subject) -> tuple[str, ...]:
    if find_spec("scipy") is None:
        return ()
    return tuple(layout for layout in LAYOUTS if _accepts(subject, Feed(layout)))


def accepts_weights(subject: Subject) -> bool:
    """It must name them: one that takes any keyword may drop this one."""
    model = subject.estimator.model
    names = [each.name for each in parameters_of(model if is_function(model) else model.fit)]
    ones = np.ones(len(subject.probe.X))
    return "sample_weight" in names and _accepts(subject, Feed(sample_weight=ones))


def accepts_second_fit(subject: Subject) -> bool:
    """Only a stated refusal counts: any other exception here is the fault that is looked for."""
    probe = subject.probe
    try:
        subject.fit(probe.X, probe.y, Feed(earlier=(probe.X, probe.y)))
    except FitFailed as failure:
        return not isinstance(failure.__cause__, NotImplementedError)
    return True


def _accepts(subject: Subject, feed: Feed) -> bool:
    """The probe is not square, so code that takes a sparse matrix for an array fails on it."""
    try:
        subject.fit(subject.probe.X, subject.probe.y, feed)
    except FitFailed as failure:
        return isinstance(failure, NotFinite)
    return True
