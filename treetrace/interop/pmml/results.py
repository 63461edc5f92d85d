"""What a PMML model predicts: its target, and each node's score and distribution."""

import math
from xml.etree.ElementTree import Element

from treetrace.interop.figures import amount, prediction_text, with_probabilities
from treetrace.interop.pmml.fields import attribute, number
from treetrace.model.errors import TreetraceError
from treetrace.model.numbers import is_number, number_text
from treetrace.model.results import Result, Target

_CASTS = {"round": lambda value: math.floor(value + 0.5), "ceiling": math.ceil, "floor": math.floor}


class Results:
    def __init__(self, document: Element, model: Element) -> None:
        mined = model.iterfind("MiningSchema/MiningField")
        names = [attribute(f, "name") for f in mined if f.get("usageType") in ("target", "predicted")]
        function = attribute(model, "functionName")
        if len(names) > 1 or function not in ("classification", "regression"):
            what = f"has {len(names)} targets" if len(names) > 1 else f'is for "{function}"'
            raise TreetraceError(f"the model {what}, and a spec predicts one class or number. Export such a tree.")
        self.name = names[0] if names else None
        self.is_class = function == "classification"
        columns = document.iterfind("DataDictionary/DataField")
        field = next((f for f in columns if f.get("name") == self.name), Element("DataField"))
        self.data_type = field.get("dataType")
        self.adjustment = next(model.iterfind("Targets/Target"), Element("Target"))
        self.classes: dict[object, str] = {}
        for value in field.iterfind("Value"):
            if value.get("property", "valid") == "valid":
                self._class(attribute(value, "value"))

    def target(self) -> Target:
        """With every class met so far."""
        return (
            Target(self.name, "class", classes=tuple(self.classes.values()) or None)
            if self.is_class
            else Target(self.name)
        )

    def of(self, node: Element) -> Result:
        size = None if node.get("recordCount") is None else amount(number(attribute(node, "recordCount")))
        result = Result(n=size) if isinstance(size, int) else Result(weight=size)
        score = node.get("score")
        if not self.is_class:
            return result._replace(predict=None if score is None else self._number(number(score)))
        rows = node.findall("ScoreDistribution")
        counts, probabilities = (self._figures(rows, key) for key in ("recordCount", "probability"))
        result = with_probabilities(result._replace(counts=counts or None), probabilities)
        if score is None and (shares := result.shares()) and node.find("Node") is None:
            return result._replace(predict=max(shares, key=shares.__getitem__))
        return result._replace(predict=None if score is None else self._class(score))

    def default(self) -> Result | None:
        """What the Target gives where the tree has no answer."""
        rows = self.adjustment.findall("TargetValue")
        if not self.is_class:
            value = next((row.get("defaultValue") for row in rows), None)
            return None if value is None else Result(prediction_text(number(value)))
        priors = self._figures(rows, "priorProbability")
        return with_probabilities(Result(max(priors, key=priors.__getitem__)), priors) if priors else None

    def _figures(self, rows: list[Element], key: str) -> dict[str, float]:
        if any(row.get(key) is None for row in rows):
            return {}
        return {self._class(attribute(row, "value")): amount(number(attribute(row, key))) for row in rows}

    def _class(self, text: str) -> str:
        """One spelling for each class, as a numeric target may have both 1 and 1.0."""
        if self.data_type in ("integer", "float", "double") and is_number(text.strip()):
            is_whole = self.data_type == "integer" and abs(float(text)) < 2**53
            return self.classes.setdefault(float(text), number_text(float(text)) if is_whole else text.strip())
        return self.classes.setdefault(text, text)

    def _number(self, score: float) -> str:
        def stated(key: str, default: float) -> float:
            return number(self.adjustment.get(key, repr(default)))

        score = min(max(score, stated("min", -math.inf)), stated("max", math.inf))
        score = score * stated("rescaleFactor", 1) + stated("rescaleConstant", 0)
        cast = _CASTS.get(self.adjustment.get("castInteger", ""))
        return prediction_text(cast(score) if cast and math.isfinite(score) else score)
