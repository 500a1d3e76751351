"""Random Ruby programs: `grammar` has the forms, `writer` fills them in, and
`program` arranges the result.
"""
