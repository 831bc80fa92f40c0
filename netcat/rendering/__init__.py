"""Pictures of netcat's values.

A view (``views/``) turns a value into a figure: diagrams of boxes and links (``scene``), arranged with
captions and arrows (``figures``). Graphviz positions the boxes, ``painting`` converts the result to lines,
shapes and text (``primitives``), and one module for each file format serialises those.
"""
