"""PMML's TreeModel, routed as JPMML-Evaluator routes it."""

from itertools import count
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from treetrace.interop.assembly import Sketch, assemble
from treetrace.interop.pmml.fields import Fields, attribute, choice
from treetrace.interop.pmml.results import Results
from treetrace.interop.pmml.splits import PREDICATES, Chain, Outcomes, Predicates, link
from treetrace.model.errors import LimitError, TreetraceError
from treetrace.model.limits import MAX_NODES
from treetrace.model.results import Result
from treetrace.model.tree import STOP, Tree

_NOT_MODELS = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary", "Extension")
_BLENDING = ("weightedConfidence", "aggregateNodes")
# The attributes that decide an answer, so that a misspelt value must not pass for the default.
_CHOICES = {
    (".", "missingValueStrategy"): ("none", "defaultChild", "lastPrediction", "nullPrediction", *_BLENDING),
    (".", "noTrueChildStrategy"): ("returnNullPrediction", "returnLastPrediction"),
    ("MiningSchema/MiningField", "outliers"): ("asIs", "asMissingValues", "asExtremeValues"),
    ("Targets/Target", "castInteger"): ("round", "ceiling", "floor"),
}


def read_pmml(data: bytes) -> Tree:
    """Raises ValueError where the document is not sound PMML."""
    document = _document(data)
    return _Model(document, _tree_model(document)).tree()


def _document(data: bytes) -> Element:
    try:
        document: Element = fromstring(data)
    except DefusedXmlException:
        raise TreetraceError("it declares XML entities, which PMML does not need. Remove its DOCTYPE.") from None
    except (ParseError, LookupError) as error:
        raise ValueError(f"not well-formed XML: {error}") from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]  # the namespace varies with the version
    if document.tag != "PMML":
        raise TreetraceError(f"this is XML, but its root is {document.tag}, not PMML. Export the tree as PMML.")
    return document


def _tree_model(document: Element) -> Element:
    models = [element for element in document if element.tag not in _NOT_MODELS]
    kinds = [model.tag for model in models]
    if kinds != ["TreeModel"]:
        what = "a MiningModel, which is an ensemble" if kinds == ["MiningModel"] else " and ".join(kinds[:5])
        raise TreetraceError(f"it holds {what or 'no model'}, and a spec holds one tree. Export a single TreeModel.")
    model = models[0]
    if model.get("isScorable") in ("false", "0"):
        raise TreetraceError('the model says isScorable="false". Export it for scoring.')
    for (path, key), known in _CHOICES.items():
        for element in model.iterfind(f"{path}[@{key}]"):
            choice(element, key, known)
    if (strategy := model.get("missingValueStrategy", "none")) in _BLENDING:
        raise TreetraceError(
            f'missingValueStrategy="{strategy}" blends several leaves, and a route ends at one. Change it to '
            '"nullPrediction" to route the records that need no blending.'
        )
    for tag in ("Regression", "DecisionTree"):
        if model.find(f".//Node/{tag}") is not None:
            raise TreetraceError(f"a node holds a {tag} of its own, and a leaf has one result. Export a plain tree.")
    return model


class _Model:
    def __init__(self, document: Element, model: Element) -> None:
        self.strategy = model.get("missingValueStrategy", "none")
        self.returns_last = model.get("noTrueChildStrategy") == "returnLastPrediction"
        self.application = next((tool.get("name") for tool in document.iterfind("Header/Application")), None)
        root = model.find("Node")
        if root is None:
            raise ValueError("the TreeModel has no Node")
        self.nodes = _nodes_below(root)
        named = [attribute(e, "field") for e in root.iter() if e.tag in ("SimplePredicate", "SimpleSetPredicate")]
        self.fields = Fields(document, model, dict.fromkeys(named))
        self.predicates = Predicates(self.fields)
        self.results = Results(document, model)
        self.default = self.results.default()
        self.taken = {STOP, ""}
        ids = self._ids()
        self.sketches = {n: Sketch(name, self.results.of(n)) for n, name in zip(self.nodes, ids, strict=True)}

    def tree(self) -> Tree:
        chains = {node: self._chain(node) for node in self.nodes}
        for node, sketch in self.sketches.items():
            if children := node.findall("Node"):
                outcomes = self._outcomes(node, children)
                link(self.predicates, sketch, {self.sketches[c]: chains[c] for c in children}, outcomes)
                self._make_way(sketch)
            elif sketch.result.predict is None:
                raise TreetraceError(f"leaf {sketch.id} has no score. Export the model again.")
        description = "Imported from PMML" + (f" written by {self.application}." if self.application else ".")
        root = self._guarded(self.sketches[self.nodes[0]], chains[self.nodes[0]])
        return assemble(root, self.fields.space, self.results.target(), description, self.fields.open_levels)

    def _chain(self, node: Element) -> Chain:
        found = [part for part in node if part.tag in PREDICATES]
        if len(found) != 1:
            raise ValueError(f"node {self.sketches[node].id} has {'more than one' if found else 'no'} predicate")
        return self.predicates.chain(found[0])

    def _outcomes(self, node: Element, children: list[Element]) -> Outcomes:
        sketch = self.sketches[node]
        no_answer = self._default_leaf(sketch)
        scored = sketch if sketch.result.predict is not None else None
        last = scored or no_answer
        unknown = {"lastPrediction": scored, "nullPrediction": no_answer}.get(self.strategy)
        if self.strategy == "defaultChild" and (named := node.get("defaultChild")) is not None:
            unknown = next((self.sketches[child] for child in children if child.get("id") == named), None)
        sizes = [self.sketches[child].result.n for child in children]
        is_summary = None not in sizes and sum(filter(None, sizes)) == sketch.result.n
        if self.returns_last and last is sketch and unknown is not sketch and not is_summary:
            # A compact tree keeps a leaf in its parent's place.
            last = Sketch(sketch.id, sketch.result)
        return Outcomes(last if self.returns_last else no_answer, unknown, self.strategy == "none")

    def _make_way(self, split: Sketch) -> None:
        """A leaf that stood in its parent's place keeps the id and the result."""
        if any(child.id == split.id for _, child in split.branches):
            split.id, split.result = self._free(f"{split.id}-split"), Result()

    def _default_leaf(self, parent: Sketch) -> Sketch | None:
        return self.default and Sketch(self._free(f"{parent.id}-default"), self.default)

    def _guarded(self, root: Sketch, chain: Chain) -> Sketch:
        """A node above the root, for the root's own predicate. Assembly drops it where that is True."""
        guard = Sketch(self._free("input"))
        link(self.predicates, guard, {root: chain}, Outcomes(self._default_leaf(guard), None, True))
        return guard

    def _ids(self) -> list[str]:
        """Nodes without a usable id of their own are numbered in pre-order."""
        own: list[str | None] = []
        for node in self.nodes:
            name = node.get("id", "")
            own.append(None if name in self.taken else name)
            self.taken.add(name)
        return [name or self._free(str(position)) for position, name in enumerate(own, 1)]

    def _free(self, wanted: str) -> str:
        name = next(name for n in count(1) if (name := wanted + f"-{n}" * (n > 1)) not in self.taken)
        self.taken.add(name)
        return name


def _nodes_below(root: Element) -> list[Element]:
    """In pre-order."""
    nodes, stack = [], [root]
    while stack:
        nodes.append(stack.pop())
        stack += reversed(nodes[-1].findall("Node"))
    if len(nodes) > MAX_NODES:
        raise LimitError(f"the tree is past the limit of {MAX_NODES:,} nodes. Fit a smaller one.")
    return nodes
