"""PMML documents for tests: small ones by hand, and random ones with the answers of a naive evaluator.

The evaluator follows the standard's text, and agrees with JPMML-Evaluator 1.7.7 on these random models.
"""

import math
import struct
from functools import reduce
from operator import eq, ge, gt, le, lt, ne, xor
from xml.etree.ElementTree import Element, SubElement, tostring

COMPARISONS = {
    "equal": eq,
    "notEqual": ne,
    "lessThan": lt,
    "lessOrEqual": le,
    "greaterThan": gt,
    "greaterOrEqual": ge,
}
TYPES = {"d": "double", "f": "float", "i": "integer", "s": "string"}
CASTS = {"fd": ("d", "float"), "df": ("f", "double"), "dfd": ("fd", "double"), "di": ("i", "double")}
VALUES = {
    "d": [0.1, 1, 2.7, 4, 5.5],
    "f": [0.1, 1, 2.7, 4, 5.5],
    "i": [0, 1, 2, 4, 6],
    "s": ["a", "b", "c d", "e"],
}
REJECTED = object()


def document(nodes, fields='<DataField name="x" optype="continuous" dataType="double"/>', model="", inside=""):
    """A regression on `fields`, whose root holds `nodes`."""
    return f"""<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
    <DataDictionary>{fields}<DataField name="y" optype="continuous" dataType="double"/></DataDictionary>
    <TreeModel functionName="regression" {model}>
    <MiningSchema><MiningField name="y" usageType="target"/></MiningSchema>{inside}
    <Node score="0"><True/>{nodes}</Node></TreeModel></PMML>""".encode()


def leaf(score, operator=None, value="", field="x"):
    test = f'<SimplePredicate field="{field}" operator="{operator}" value="{value}"/>' if operator else "<True/>"
    return f'<Node score="{score}">{test}</Node>'


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def random_model(rng):
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    SubElement(root, "Header")
    dictionary = SubElement(root, "DataDictionary")
    model = SubElement(
        root,
        "TreeModel",
        functionName="regression",
        missingValueStrategy=rng.choice(["none", "defaultChild", "lastPrediction", "nullPrediction"]),
        noTrueChildStrategy=rng.choice(["returnNullPrediction", "returnLastPrediction"]),
    )
    schema = SubElement(model, "MiningSchema")
    SubElement(dictionary, "DataField", name="y", optype="continuous", dataType="double")
    SubElement(schema, "MiningField", name="y", usageType="target")
    for name, kind in TYPES.items():
        optype = "categorical" if name == "s" else "continuous"
        field = SubElement(dictionary, "DataField", name=name, optype=optype, dataType=kind)
        _add_treatments(rng, name, field, SubElement(schema, "MiningField", name=name))
    if rng.random() < 0.15:
        target = SubElement(SubElement(model, "Targets"), "Target", field="y")
        SubElement(target, "TargetValue", defaultValue="-1")
    derived = SubElement(model, "LocalTransformations")
    for name, (source, kind) in CASTS.items():
        cast = SubElement(derived, "DerivedField", name=name, optype="continuous", dataType=kind)
        SubElement(cast, "FieldRef", field=source)
    _add_node(rng, model, iter(range(1, 1000)), depth=0)
    return root


def text_of(model):
    return tostring(model)


def _add_treatments(rng, name, field, mining):
    values = [str(value) for value in VALUES[name]]
    if rng.random() < 0.35:
        if name == "s":
            field.extend(Element("Value", value=value) for value in values[:3])
        else:
            closure = rng.choice(["closedClosed", "openClosed", "closedOpen", "openOpen"])
            SubElement(field, "Interval", closure=closure, leftMargin=values[0], rightMargin=values[3])
        treatment = rng.choice(["returnInvalid", "asIs", "asMissing", "asValue"])
        mining.set("invalidValueTreatment", treatment)
        if treatment == "asValue":
            mining.set("invalidValueReplacement", values[2])
    if rng.random() < 0.15:
        mining.set("missingValueReplacement", values[1])
    elif rng.random() < 0.05:
        mining.set("missingValueTreatment", "returnInvalid")
    if name != "s" and rng.random() < 0.15:
        outliers = rng.choice(["asMissingValues", "asExtremeValues"])
        mining.attrib.update(outliers=outliers, lowValue=values[1], highValue=values[2])


def _add_node(rng, parent, ids, depth):
    node = SubElement(parent, "Node", id=f"n{(number := next(ids))}", score=str(number))
    node.append(_predicate(rng, 0) if depth or rng.random() < 0.05 else Element("True"))
    if depth == 0 or (depth < 3 and rng.random() < 0.5):
        children = [_add_node(rng, node, ids, depth + 1) for _ in range(rng.choice([1, 2, 2, 3]))]
        if rng.random() < 0.3:  # as most tools write it: siblings on one field
            field = rng.choice("dfi")
            for child in children:
                operator, value = rng.choice(list(COMPARISONS)), str(rng.choice(VALUES[field]))
                child[0] = Element("SimplePredicate", field=field, operator=operator, value=value)
        node.set("defaultChild", rng.choice(children).get("id"))
        if depth and rng.random() < 0.15:
            del node.attrib["score"]
    return node


def _predicate(rng, depth):
    roll, field = rng.random(), rng.choice([*TYPES, *TYPES, *CASTS])
    values = VALUES[field[-1]]
    if roll < 0.12:
        return Element(rng.choice(["True", "True", "False"]))
    if roll < 0.4 and depth < 2:
        compound = Element(
            "CompoundPredicate", booleanOperator=rng.choice(["and", "or", "xor", "surrogate", "surrogate"])
        )
        compound.extend(_predicate(rng, depth + 1) for _ in range(rng.choice([2, 2, 3])))
        return compound
    if roll < 0.47:
        return Element("SimplePredicate", field=field, operator=rng.choice(["isMissing", "isNotMissing"]))
    if roll < 0.6 and field in "is":
        test = Element("SimpleSetPredicate", field=field, booleanOperator=rng.choice(["isIn", "isNotIn"]))
        items = SubElement(test, "Array", type="int" if field == "i" else "string")
        items.text = " ".join(f'"{value}"' if field == "s" else str(value) for value in rng.sample(values, 2))
        return test
    operator = rng.choice(list(COMPARISONS)[: 2 if field == "s" else 6])
    return Element("SimplePredicate", field=field, operator=operator, value=str(rng.choice(values)))


def random_record(rng):
    record = {name: rng.choice(values) for name, values in VALUES.items()}
    record["i"] += rng.choice([0, 0, 1, -1])
    for name in "df":
        value = float(record[name])
        record[name] = rng.choice([value, single(value), math.nextafter(value, 9), value + 0.3, value - 0.3])
    return {name: None if rng.random() < 0.2 else value for name, value in record.items()}


def answer(root, record):
    """The score, None for no answer, or REJECTED where some value is."""
    model = root.find("TreeModel")
    values = {name: _prepared(root, name, record[name]) for name in TYPES}
    if REJECTED in values.values():
        return REJECTED
    for name, (source, kind) in CASTS.items():
        values[name] = _typed(kind, values[source])
    node = model.find("Node")
    node = _descend(model, node, values) if _truth(node[0], values) else None
    default = model.find("Targets/Target/TargetValue")
    if node is None:
        return None if default is None else float(default.get("defaultValue"))
    return float(node.get("score")) if "score" in node.attrib else None


def _descend(model, node, values):
    strategy = model.get("missingValueStrategy")
    for child in node.findall("Node"):
        truth = _truth(child[0], values)
        if truth:
            return _descend(model, child, values)
        if truth is None and strategy == "defaultChild":
            return _descend(model, node.find(f"Node[@id='{node.get('defaultChild')}']"), values)
        if truth is None and strategy != "none":
            return node if strategy == "lastPrediction" else None
    is_last = node.find("Node") is None or model.get("noTrueChildStrategy") == "returnLastPrediction"
    return node if is_last and "score" in node.attrib else None


def _typed(kind, value):
    if value is None or kind == "string":
        return value
    return single(float(value)) if kind == "float" else float(value)


def _prepared(root, name, value):
    kind, mining = TYPES[name], root.find(f".//MiningField[@name='{name}']").attrib
    value = _typed(kind, value)
    if value is not None and not _is_valid(root.find(f".//DataField[@name='{name}']"), kind, value):
        treatments = {"returnInvalid": REJECTED, "asIs": value, "asMissing": None}
        value = treatments.get(mining["invalidValueTreatment"], _typed(kind, mining.get("invalidValueReplacement")))
    elif value is not None and "outliers" in mining:
        clamped = min(max(value, _typed(kind, mining["lowValue"])), _typed(kind, mining["highValue"]))
        value = clamped if clamped == value or mining["outliers"] == "asExtremeValues" else None
    if value is None and "missingValueTreatment" in mining:
        return REJECTED
    return _typed(kind, mining.get("missingValueReplacement")) if value is None else value


def _is_valid(field, kind, value):
    if (interval := field.find("Interval")) is not None:
        low, high = (float(interval.get(side)) for side in ("leftMargin", "rightMargin"))
        closure = interval.get("closure")
        return low < value < high or (value, closure[:4]) == (low, "clos") or (value, closure[-4:]) == (high, "osed")
    return len(field) == 0 or value in [listed.get("value") for listed in field]


def _truth(predicate, values):
    if predicate.tag in ("True", "False"):
        return predicate.tag == "True"
    operator = predicate.get("operator") or predicate.get("booleanOperator")
    if predicate.tag == "CompoundPredicate":
        return _combined(operator, [_truth(part, values) for part in predicate])
    field = predicate.get("field")
    value, kind = values[field], TYPES.get(field) or CASTS[field][1]
    if operator.endswith("Missing"):
        return (value is None) == (operator == "isMissing")
    if value is None:
        return None
    if operator in COMPARISONS:
        return COMPARISONS[operator](value, _typed(kind, predicate.get("value")))
    items = predicate[0].text.split('"')[1::2] if kind == "string" else map(float, predicate[0].text.split())
    return (value in items) == (operator == "isIn")


def _combined(operator, parts):
    if operator == "surrogate":
        return next((part for part in parts if part is not None), None)
    if operator != "xor" and (operator == "or") in parts:
        return operator == "or"
    return None if None in parts else reduce(xor, parts) if operator == "xor" else operator == "and"
