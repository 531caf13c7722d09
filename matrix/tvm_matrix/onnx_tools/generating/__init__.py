"""This package makes small, valid ONNX models from rules.

A rule in `rules/` gives an operator's plain call and its forms. Features change a call, `placing` fits it to
a version of the schema, and `building` writes the model. `grid` lists the features that the suite `sweep`
combines, and `growing` joins random calls into larger graphs for `hunt`.
"""
