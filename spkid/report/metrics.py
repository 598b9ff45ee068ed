"""How each metric is named and printed."""

from typing import Any, NamedTuple

from spkid.report.parts import Column


class Metric(NamedTuple):
    key: str
    name: str
    style: str
    note: str = ""  #: a DCF's parameters
    higher: bool = False  #: whether more is better

    @property
    def scale(self) -> int:
        return 100 if self.style.endswith("%") else 1

    @property
    def title(self) -> str:
        return f"{self.name} (%)" if self.scale == 100 else self.name

    @property
    def label(self) -> str:
        """The title on one line with its parameters."""
        return f"{self.title} ({self.note})" if self.note else self.title

    @property
    def phrase(self) -> str:
        """The name and parameters, for the middle of a sentence."""
        name = self.name if self.name.isupper() else self.name[0].lower() + self.name[1:]
        return f"{name} ({self.note})" if self.note else name

    def column(self, **changes: Any) -> Column:
        column = Column(self.key, self.title, self.style, note=self.note, interval=True)
        return column._replace(**changes)


#: Name, P_tar and C_miss.
POINTS = {
    "dcf10": ("DCF10", 0.001, 1),
    "dcf08": ("DCF08", 0.01, 10),
    "dcf_voxceleb": ("DCF, VoxCeleb", 0.01, 1),
    "dcf_voxsrc": ("DCF, VoxSRC", 0.05, 1),
}


def parameters(p_target: object, c_miss: object = 1, c_fa: object = 1) -> str:
    return f"C_miss={c_miss}, C_fa={c_fa}, P_tar={p_target}"


def _costs(kind: str) -> list[Metric]:
    return [
        Metric(f"{kind}_{key}", kind + name, ".3f", parameters(*point))
        for key, (name, *point) in POINTS.items()
    ]


DETECTION = [
    Metric("eer", "EER", ".2%"),
    Metric("eer_interpolated", "EER, interpolated", ".2%"),
    *_costs("min"),
    Metric("min_cllr", "minCllr", ".3f"),
]
CALIBRATION = [*_costs("act"), Metric("cllr", "Cllr", ".3f")]
IDENTIFICATION = [
    Metric("accuracy", "Accuracy", ".1%", higher=True),
    Metric("rank5", "Rank-5 accuracy", ".1%", higher=True),
]


def metrics(task: str) -> dict[str, Metric]:
    """A task's metrics by column. Those of detection within a known gallery say so."""
    if task == "digits":
        return {"word_accuracy": Metric("word_accuracy", "Word accuracy", ".1%", higher=True)}
    if task == "phones":
        return {"accuracy": IDENTIFICATION[0]}
    found = [*DETECTION, *CALIBRATION]
    if task == "identification":
        found = [*IDENTIFICATION, *(m._replace(name=f"Closed-set {m.name}") for m in found)]
    return {metric.key: metric for metric in found}
