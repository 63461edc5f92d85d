"""Trees for the tests of pictures and reports."""

import json

# Text that HTML, SVG, dot, Mermaid or matplotlib would act on.
AWKWARD = [
    "</svg></script><b>bold</b>",
    "$5 and $6_^",
    'say "hi" \\N \\l &amp; <!--',
    "{{ 7 * 7 }} `a` #35; |x| ]]>",
]


def awkward_spec():
    levels = [text.replace('"', '""') for text in AWKWARD]
    branches = [
        {"when": f'kind = "{level}"', "id": text, "predict": text, "note": text, "counts": {text: 2}}
        for text, level in zip(AWKWARD, levels, strict=True)
    ]
    return json.dumps({"name": AWKWARD[0], "features": {"kind": {"levels": AWKWARD}}, "tree": {"branches": branches}})


def balanced(depth):
    """A spec with 2**depth leaves: the leaf for x predicts the whole part of x."""

    def grown(low, high):
        if high - low == 1:
            return {"id": f"at-{low}", "predict": low, "n": 1}
        middle = (low + high) // 2
        left, right = grown(low, middle), grown(middle, high)
        return {"branches": [{"when": f"x < {middle}", **left}, {"when": f"x >= {middle}", **right}]}

    return json.dumps({"tree": grown(0, 2**depth)})
